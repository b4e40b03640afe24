console.no_pairing: Il terminale non ha bisogno di abbinamento. Aggiungi prima telegram o discord alla configurazione.

telegram.invitation: "Apri questo link in Telegram e premi Avvia: {{.Link}}"
telegram.bad_token: Telegram rifiuta il token del bot. Chiedilo a @BotFather, mettilo in telegram.token e riavvia Veglia.
telegram.unreachable: "Telegram non è raggiungibile ({{.Reason}}). Controlla la rete e telegram.api_url."
telegram.second_poller: Un altro programma legge i messaggi di questo bot Telegram, quindi comandi e tocchi possono andare persi. Fermalo, oppure dai a Veglia un bot tutto suo.
telegram.webhook: Questo bot Telegram ha un webhook, quindi Veglia non riceve i suoi messaggi. Rimuovilo con deleteWebhook della Bot API, oppure dai a Veglia un bot tutto suo.
telegram.not_stored: "Non è possibile salvare i messaggi di Telegram ({{.Reason}}), che restano in attesa. Controlla il disco che contiene data_dir."
telegram.blocked: "L'utente Telegram {{.Chat}} ha bloccato il bot. Apri la sua chat e scegli Riavvia bot."
telegram.chat_not_found: "Il bot non trova la chat Telegram {{.Chat}}. Controlla l'id, poi premi Avvia nella chat del bot o aggiungilo al gruppo."
telegram.topic_gone: "L'argomento {{.Topic}} della chat Telegram {{.Chat}} è chiuso o non esiste più. Riaprilo, o indicane un altro nella configurazione."
telegram.forbidden: "Il bot non può scrivere nella chat Telegram {{.Chat}} ({{.Reason}}). Aggiungilo di nuovo e permettigli di inviare messaggi, o indica un'altra chat."
telegram.file_too_big: "{{.Name}} supera i 20 MB che Telegram lascia scaricare a un bot. Invia un file più piccolo."
