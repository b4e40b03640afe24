error.no_run: "L'exécution {{.Run}} n'existe pas. La liste des exécutions donne leurs numéros."
