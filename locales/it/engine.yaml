error.no_run: "L'esecuzione {{.Run}} non esiste. L'elenco delle esecuzioni ne mostra i numeri."
