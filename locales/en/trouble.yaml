trouble.ended: "{{.Trouble}} (This lasted from {{.From}} to {{.To}}, and is over.)"
trouble.too_many: "More went wrong than can be listed here. The rest is in the log of Veglia."
trouble.engine: "Veglia cannot do some of its work, so jobs may not start. It keeps trying. The cause: {{.Error}}"
