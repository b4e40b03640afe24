daemon.already_running: "Une autre Veglia tourne déjà sur {{.Dir}}. Arrêtez-la d'abord, ou donnez un autre data_dir à celle-ci."
daemon.data_dir: "Le dossier de données {{.Dir}} ne peut pas être rendu privé : {{.Error}}. Réglez data_dir sur un dossier qui vous appartient."
daemon.bad_config: "La configuration modifiée n'a pas été chargée, et l'ancienne reste en vigueur.\n{{.Problem}}"
daemon.needs_restart: "Pour changer {{.Key}}, il faut redémarrer Veglia."
