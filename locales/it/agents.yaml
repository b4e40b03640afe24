sandbox.bad_key_name: "Scrivi il nome di una variabile, senza $ e senza il suo valore, come in own_keys: [MY_API_KEY]."
sandbox.runs_agent: "l'esecuzione può modificare {{.Path}}, che avvia l'agente. Installa l'agente fuori dalla cartella dell'incarico"
sandbox.fetched_agent: "{{.Program}} cercherebbe l'agente nella cartella dell'incarico. Installa l'agente e indica il suo programma in command"
sandbox.runs_helper: "L'helper di login dell'agente non è stato eseguito, perché l'esecuzione può modificare {{.Path}}. Spostalo fuori dalla cartella dell'incarico."
