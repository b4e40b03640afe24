console.no_pairing: Le terminal n'a pas besoin d'appairage. Ajoutez d'abord une messagerie à la configuration.
chat.anonymous: "Veglia ne peut pas savoir qui écrit en tant qu'administrateur anonyme ou au nom d'un canal\u00a0: ce message est donc resté sans effet. Envoyez-le sous votre propre nom, ou dans votre discussion privée avec le bot."
chat.form_in_private: "Répondez en privé au bot. Si la question n'y arrive pas, appuyez sur Démarrer et recommencez."
chat.deny_in_private: "Vous pouvez aussi y écrire\u00a0: /deny {{.Request}} MOTIF"

telegram.token_help: "Dans Telegram, envoyez /newbot à @BotFather et copiez le jeton qu'il vous donne."
telegram.invitation: "Ouvrez ce lien dans Telegram et appuyez sur Démarrer\u00a0: {{.Link}}"
telegram.bad_token: Telegram refuse le jeton du bot. Récupérez-le auprès de @BotFather et mettez-le dans telegram.token.
telegram.unreachable: "Telegram est injoignable ({{.Reason}}). Vérifiez le réseau et telegram.api_url."
telegram.second_poller: "Un autre programme lit les messages de ce bot Telegram\u00a0; des commandes et des appuis sur les boutons peuvent donc se perdre. Arrêtez-le, ou donnez à Veglia son propre bot."
telegram.webhook: "Ce bot Telegram a un webhook\u00a0; Veglia ne reçoit donc aucun de ses messages. Retirez-le avec deleteWebhook de la Bot API, ou donnez à Veglia son propre bot."
telegram.not_stored: "Les messages de Telegram ne peuvent pas être enregistrés ({{.Error}}) et restent en attente. Vérifiez le disque qui contient data_dir."
telegram.blocked: "L'utilisateur Telegram {{.Chat}} a bloqué le bot. Ouvrez sa discussion et choisissez Redémarrer le bot."
telegram.chat_not_found: "Le bot ne trouve pas la discussion Telegram {{.Chat}}. Vérifiez l'identifiant, puis appuyez sur Démarrer dans la discussion du bot ou ajoutez-le au groupe."
telegram.topic_gone: "Le sujet {{.Topic}} de la discussion Telegram {{.Chat}} est fermé ou n'existe plus. Rouvrez-le, ou indiquez-en un autre dans la configuration."
telegram.forbidden: "Le bot ne peut pas écrire dans la discussion Telegram {{.Chat}} ({{.Reason}}). Ajoutez-le de nouveau et autorisez-le à envoyer des messages, ou indiquez une autre discussion."
telegram.file_too_big: "{{.Name}} dépasse les 20 Mo que Telegram laisse un bot télécharger. Envoyez un fichier plus petit."
telegram.local_file: "{{.Name}} se trouve sur le disque de votre serveur Bot API, où Veglia ne peut pas le lire ({{.Reason}}). Donnez à Veglia accès au dossier de ce serveur sous le même chemin, ou démarrez le serveur sans --local."

discord.token_help: "Créez une application sur https://discord.com/developers/applications, puis choisissez Reset Token sur sa page Bot."
discord.invitation: "Ajoutez {{.Bot}} à l'un de vos serveurs\u00a0: {{.Link}} Puis, là ou en message privé au bot, tapez\u00a0: /pair {{.Code}}"
discord.bad_token: Discord refuse le jeton du bot. Réinitialisez-le sur la page Bot du Developer Portal et mettez-le dans discord.token.
discord.unreachable: "Discord est injoignable ({{.Reason}}). Vérifiez le réseau et discord.api_url."
discord.not_stored: "Veglia ne peut pas enregistrer ce qu'il lui faut pour écouter Discord ({{.Error}}). Vérifiez le disque qui contient data_dir."
discord.over_budget: "Veglia s'est connectée à Discord si souvent que Discord pourrait révoquer le jeton\u00a0; elle attend donc (prochain essai\u00a0: {{.Until}}). Cherchez dans le journal ce qui la redémarre sans cesse."
discord.direct_refused: "Discord refuse les messages privés à l'utilisateur {{.User}}. Vérifiez l'identifiant, partagez un serveur avec le bot et autorisez ses messages, ou définissez discord.channel."
discord.forbidden: "Le bot ne peut pas écrire dans le salon Discord {{.Channel}} ({{.Reason}}). Vérifiez l'identifiant et autorisez le bot à voir le salon, à envoyer des messages et à joindre des fichiers."
discord.closed_4010: Discord a refusé la connexion pour un shard invalide (4010). Donnez à Veglia son propre bot et redémarrez-la.
discord.closed_4011: Ce bot Discord est sur trop de serveurs pour une seule connexion (4011). Donnez à Veglia son propre bot et redémarrez-la.
discord.closed_4012: Discord n'accepte plus cette version de son API (4012). Mettez Veglia à jour et redémarrez-la.
discord.closed_4013: Discord ne connaît pas les intents que Veglia demande (4013). Mettez Veglia à jour et redémarrez-la.
discord.closed_4014: Discord ne permet pas à ce bot de recevoir des messages privés (4014). Vérifiez ses intents sur la page Bot du Developer Portal et redémarrez Veglia.
