console.no_pairing: Il terminale non ha bisogno di abbinamento. Aggiungi prima una chat alla configurazione.
chat.anonymous: "Veglia non può sapere chi scrive come amministratore anonimo o come canale, quindi quel messaggio non ha avuto effetto. Invialo a tuo nome, o nella tua chat privata con il bot."
chat.form_in_private: "Rispondi nella tua chat privata con il bot. Se lì non arriva la domanda, premi Avvia e tocca di nuovo."
chat.deny_in_private: "Lì puoi anche scrivere: /deny {{.Request}} MOTIVO"

telegram.token_help: "In Telegram manda /newbot a @BotFather e copia il token che ti dà."
telegram.invitation: "Apri questo link in Telegram e premi Avvia: {{.Link}}"
telegram.bad_token: Telegram rifiuta il token del bot. Recuperalo da @BotFather e mettilo in telegram.token.
telegram.unreachable: "Telegram non è raggiungibile ({{.Reason}}). Controlla la rete e telegram.api_url."
telegram.second_poller: Un altro programma legge i messaggi di questo bot Telegram, quindi comandi e tocchi possono andare persi. Fermalo, oppure dai a Veglia un bot tutto suo.
telegram.webhook: Questo bot Telegram ha un webhook, quindi Veglia non riceve i suoi messaggi. Rimuovilo con deleteWebhook della Bot API, oppure dai a Veglia un bot tutto suo.
telegram.not_stored: "Non è possibile salvare i messaggi di Telegram ({{.Error}}), che restano in attesa. Controlla il disco che contiene data_dir."
telegram.blocked: "L'utente Telegram {{.Chat}} ha bloccato il bot. Apri la sua chat e scegli Riavvia bot."
telegram.chat_not_found: "Il bot non trova la chat Telegram {{.Chat}}. Controlla l'id, poi premi Avvia nella chat del bot o aggiungilo al gruppo."
telegram.topic_gone: "L'argomento {{.Topic}} della chat Telegram {{.Chat}} è chiuso o non esiste più. Riaprilo, o indicane un altro nella configurazione."
telegram.forbidden: "Il bot non può scrivere nella chat Telegram {{.Chat}} ({{.Reason}}). Aggiungilo di nuovo e permettigli di inviare messaggi, o indica un'altra chat."
telegram.file_too_big: "{{.Name}} supera i 20 MB che Telegram lascia scaricare a un bot. Invia un file più piccolo."
telegram.local_file: "{{.Name}} è sul disco del tuo server Bot API, dove Veglia non riesce a leggerlo ({{.Reason}}). Fai in modo che Veglia possa leggere la cartella del server allo stesso percorso, o avvia il server senza --local."

discord.token_help: "Crea un'applicazione su https://discord.com/developers/applications e scegli Reset Token nella sua pagina Bot."
discord.invitation: "Aggiungi {{.Bot}} a un tuo server: {{.Link}} Poi, lì o in un messaggio diretto al bot, scrivi: /pair {{.Code}}"
discord.bad_token: Discord rifiuta il token del bot. Rigeneralo nella pagina Bot del Developer Portal e mettilo in discord.token.
discord.unreachable: "Discord non è raggiungibile ({{.Reason}}). Controlla la rete e discord.api_url."
discord.not_stored: "Veglia non riesce a salvare ciò che le serve per ascoltare Discord ({{.Error}}). Controlla il disco che contiene data_dir."
discord.over_budget: "Veglia si è collegata a Discord così spesso che Discord potrebbe revocare il token, quindi aspetta (prossimo tentativo: {{.Until}}). Cerca nel log che cosa continua a riavviarla."
discord.direct_refused: "Discord rifiuta i messaggi diretti all'utente {{.User}}. Controlla l'id, condividi un server con il bot e consenti i suoi messaggi, oppure imposta discord.channel."
discord.forbidden: "Il bot non può scrivere nel canale Discord {{.Channel}} ({{.Reason}}). Controlla l'id e permetti al bot di vedere il canale, inviare messaggi e allegare file."
discord.closed_4010: Discord ha rifiutato la connessione per uno shard non valido (4010). Dai a Veglia un bot tutto suo e riavviala.
discord.closed_4011: Questo bot Discord è in troppi server per una sola connessione (4011). Dai a Veglia un bot tutto suo e riavviala.
discord.closed_4012: Discord non accetta più questa versione della sua API (4012). Aggiorna Veglia e riavviala.
discord.closed_4013: Discord non riconosce gli intent che Veglia richiede (4013). Aggiorna Veglia e riavviala.
discord.closed_4014: Discord non permette a questo bot di ricevere messaggi diretti (4014). Controlla i suoi intent nella pagina Bot del Developer Portal e riavvia Veglia.
