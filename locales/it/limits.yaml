limits.memory: "{{.Program}} è stato terminato, perché i comandi dell'esecuzione occupavano più di {{.Memory}} di memoria. Se ne serve di più, aumenta memory sotto sandbox."
limits.processes: "L'esecuzione è stata terminata, perché i suoi comandi avevano più di {{.Count}} processi e thread."
