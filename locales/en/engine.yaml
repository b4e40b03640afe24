error.no_run: "There is no run {{.Run}}. The list of runs shows their numbers."
