mcp.cannot_listen: "Impossible d'exposer les outils de l'assistant sur {{.Address}} ({{.Error}}). Choisissez une autre adresse dans assistant.listen."
