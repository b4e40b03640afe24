mcp.cannot_listen: "The assistant's tools cannot be served at {{.Address}} ({{.Error}}). Choose another address in assistant.listen."
