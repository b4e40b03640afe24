trouble.ended: "{{.Trouble}} (È durato da {{.From}} a {{.To}}, ed è finito.)"
trouble.too_many: "I problemi sono più di quanti se ne possano elencare qui. Gli altri sono nel log di Veglia."
trouble.engine: "Veglia non riesce a fare parte del suo lavoro, quindi gli incarichi potrebbero non partire. Continua a provare. La causa: {{.Error}}"
