console.no_pairing: The terminal needs no pairing. Add a chat to the config first.
chat.anonymous: "Veglia cannot tell who writes as an anonymous admin or as a channel, so that message did nothing. Send it under your own name, or in your private chat with the bot."
chat.form_in_private: "Answer in your private chat with the bot. If no question comes there, press Start and tap again."
chat.deny_in_private: "You can also type there: /deny {{.Request}} REASON"

telegram.token_help: "Send /newbot to @BotFather in Telegram, and copy the token that it gives you."
telegram.invitation: "Open this link in Telegram and press Start: {{.Link}}"
telegram.bad_token: Telegram refuses the bot's token. Get it from @BotFather, and put it in telegram.token.
telegram.unreachable: "Telegram is out of reach ({{.Reason}}). Check the network and telegram.api_url."
telegram.second_poller: Another program is reading this Telegram bot's messages, so commands and taps can be lost. Stop it, or give Veglia a bot of its own.
telegram.webhook: This Telegram bot has a webhook, so Veglia gets none of its messages. Remove it with the Bot API's deleteWebhook, or give Veglia a bot of its own.
telegram.not_stored: "Messages from Telegram cannot be saved ({{.Error}}), so they wait there. Check the disk that holds data_dir."
telegram.blocked: "Telegram user {{.Chat}} has blocked the bot. Open its chat and choose Restart bot."
telegram.chat_not_found: "The bot cannot find Telegram chat {{.Chat}}. Check the id; then press Start in the bot's chat, or add it to the group."
telegram.topic_gone: "Topic {{.Topic}} of Telegram chat {{.Chat}} is closed or gone. Reopen it, or name another in the config."
telegram.forbidden: "The bot may not write in Telegram chat {{.Chat}} ({{.Reason}}). Add it again and let it send messages, or name another chat."
telegram.file_too_big: "{{.Name}} is over the 20 MB that Telegram lets a bot fetch. Send a smaller file."
telegram.local_file: "{{.Name}} is on the disk of your Bot API server, where Veglia cannot read it ({{.Reason}}). Let Veglia read that server's folder at the same path, or start the server without --local."

discord.token_help: "Create an application at https://discord.com/developers/applications, and choose Reset Token on its Bot page."
discord.invitation: "Add {{.Bot}} to a server of yours: {{.Link}} Then, there or in a direct message to the bot, type: /pair {{.Code}}"
discord.bad_token: Discord refuses the bot's token. Reset it on the Bot page of the Developer Portal, and put it in discord.token.
discord.unreachable: "Discord is out of reach ({{.Reason}}). Check the network and discord.api_url."
discord.not_stored: "Veglia cannot save what it needs to hear Discord ({{.Error}}). Check the disk that holds data_dir."
discord.over_budget: "Veglia has connected to Discord so often that Discord could reset the token, so it waits until {{.Until}}. Look in the log for what keeps restarting it."
discord.direct_refused: "Discord refuses direct messages to user {{.User}}. Check the id, share a server with the bot and allow its messages, or set discord.channel."
discord.forbidden: "The bot cannot write in Discord channel {{.Channel}} ({{.Reason}}). Check the id, and give the bot View Channel, Send Messages and Attach Files there."
discord.closed_4010: Discord refused the connection for an invalid shard (4010). Give Veglia a bot of its own and restart it.
discord.closed_4011: This Discord bot is in too many servers for one connection (4011). Give Veglia a bot of its own and restart it.
discord.closed_4012: Discord no longer speaks this version of its API (4012). Update Veglia and restart it.
discord.closed_4013: Discord does not know the intents that Veglia asks for (4013). Update Veglia and restart it.
discord.closed_4014: Discord does not let this bot receive direct messages (4014). Check its intents on the Bot page of the Developer Portal and restart Veglia.
