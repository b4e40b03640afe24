trouble.ended: "{{.Trouble}} (Cela a duré de {{.From}} à {{.To}}, et c'est terminé.)"
trouble.too_many: "Il y a eu plus de problèmes qu'on ne peut en lister ici. Les autres sont dans le journal de Veglia."
trouble.engine: "Veglia ne peut pas faire une partie de son travail, et des missions risquent de ne pas démarrer. Il continue d'essayer. La cause\u00a0: {{.Error}}"
