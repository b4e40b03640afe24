daemon.already_running: "Un'altra Veglia è già in funzione su {{.Dir}}. Prima fermala, o dai a questa un'altra data_dir."
daemon.data_dir: "La cartella dei dati {{.Dir}} non può essere resa privata: {{.Error}}. Imposta data_dir su una cartella tua."
daemon.bad_config: "La configurazione modificata non è stata caricata, e resta in vigore quella vecchia.\n{{.Problem}}"
daemon.needs_restart: "Per cambiare {{.Key}} bisogna riavviare Veglia."
