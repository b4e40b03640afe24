limits.memory: "{{.Program}} a été tué, car les commandes de l'exécution occupaient plus de {{.Memory}} de mémoire. S'il leur en faut plus, augmentez memory sous sandbox."
limits.processes: "L'exécution a été arrêtée, car ses commandes avaient plus de {{.Count}} processus et threads."
