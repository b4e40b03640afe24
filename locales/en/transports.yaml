console.no_pairing: The terminal needs no pairing. Add telegram or discord to the config first.

telegram.invitation: "Open this link in Telegram and press Start: {{.Link}}"
telegram.bad_token: Telegram refuses the bot's token. Get it from @BotFather, put it in telegram.token and restart Veglia.
telegram.unreachable: "Telegram is out of reach ({{.Reason}}). Check the network and telegram.api_url."
telegram.second_poller: Another program is reading this Telegram bot's messages, so commands and taps can be lost. Stop it, or give Veglia a bot of its own.
telegram.webhook: This Telegram bot has a webhook, so Veglia gets none of its messages. Remove it with the Bot API's deleteWebhook, or give Veglia a bot of its own.
telegram.not_stored: "Messages from Telegram cannot be saved ({{.Reason}}), so they wait there. Check the disk that holds data_dir."
telegram.blocked: "Telegram user {{.Chat}} has blocked the bot. Open its chat and choose Restart bot."
telegram.chat_not_found: "The bot cannot find Telegram chat {{.Chat}}. Check the id; then press Start in the bot's chat, or add it to the group."
telegram.topic_gone: "Topic {{.Topic}} of Telegram chat {{.Chat}} is closed or gone. Reopen it, or name another in the config."
telegram.forbidden: "The bot may not write in Telegram chat {{.Chat}} ({{.Reason}}). Add it again and let it send messages, or name another chat."
telegram.file_too_big: "{{.Name}} is over the 20 MB that Telegram lets a bot fetch. Send a smaller file."
