sandbox.bad_key_name: "Écrivez le nom d'une variable, sans $ et sans sa valeur, comme dans own_keys: [MY_API_KEY]."
sandbox.runs_agent: "l'exécution peut modifier {{.Path}}, qui lance l'agent. Installez l'agent hors du dossier de la mission"
sandbox.fetched_agent: "{{.Program}} chercherait l'agent dans le dossier de la mission. Installez l'agent et indiquez son programme dans command"
sandbox.runs_helper: "L'utilitaire de connexion de l'agent n'a pas été lancé, car l'exécution peut modifier {{.Path}}. Déplacez-le hors du dossier de la mission."
