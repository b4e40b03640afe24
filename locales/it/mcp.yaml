mcp.cannot_listen: "Impossibile esporre gli strumenti dell'assistente su {{.Address}} ({{.Error}}). Scegli un altro indirizzo in assistant.listen."
