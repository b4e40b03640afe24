mcp.cannot_listen: "Impossible de servir les outils de l'assistant sur {{.Address}} ({{.Error}}). Choisissez une autre adresse dans assistant.listen."
