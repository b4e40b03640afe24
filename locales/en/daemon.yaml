daemon.already_running: "Another Veglia is already running on {{.Dir}}. Stop it first, or give this one another data_dir."
daemon.data_dir: "The data folder {{.Dir}} cannot be made private: {{.Error}}. Set data_dir to a folder that you own."
daemon.bad_config: "The changed config was not loaded, and the old one stays in force.\n{{.Problem}}"
daemon.needs_restart: "A change of {{.Key}} needs a restart of Veglia."
