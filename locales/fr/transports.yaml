console.no_pairing: Le terminal n'a pas besoin d'association. Ajoutez d'abord telegram ou discord à la configuration.

telegram.invitation: "Ouvrez ce lien dans Telegram et appuyez sur Démarrer : {{.Link}}"
telegram.bad_token: Telegram refuse le jeton du bot. Demandez-le à @BotFather, mettez-le dans telegram.token et redémarrez Veglia.
telegram.unreachable: "Telegram est injoignable ({{.Reason}}). Vérifiez le réseau et telegram.api_url."
telegram.second_poller: Un autre programme lit les messages de ce bot Telegram ; des commandes et des appuis peuvent donc se perdre. Arrêtez-le, ou donnez à Veglia son propre bot.
telegram.webhook: Ce bot Telegram a un webhook ; Veglia ne reçoit donc aucun de ses messages. Retirez-le avec deleteWebhook de la Bot API, ou donnez à Veglia son propre bot.
telegram.not_stored: "Les messages de Telegram ne peuvent pas être enregistrés ({{.Reason}}) et restent en attente. Vérifiez le disque qui contient data_dir."
telegram.blocked: "L'utilisateur Telegram {{.Chat}} a bloqué le bot. Ouvrez sa discussion et choisissez Redémarrer le bot."
telegram.chat_not_found: "Le bot ne trouve pas la discussion Telegram {{.Chat}}. Vérifiez l'identifiant, puis appuyez sur Démarrer dans la discussion du bot ou ajoutez-le au groupe."
telegram.topic_gone: "Le sujet {{.Topic}} de la discussion Telegram {{.Chat}} est fermé ou n'existe plus. Rouvrez-le, ou indiquez-en un autre dans la configuration."
telegram.forbidden: "Le bot ne peut pas écrire dans la discussion Telegram {{.Chat}} ({{.Reason}}). Ajoutez-le de nouveau et autorisez-le à envoyer des messages, ou indiquez une autre discussion."
telegram.file_too_big: "{{.Name}} dépasse les 20 Mo que Telegram laisse un bot télécharger. Envoyez un fichier plus petit."
