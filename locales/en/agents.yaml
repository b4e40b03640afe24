sandbox.bad_key_name: "Write the name of a variable, without $ and without its value, as in own_keys: [MY_API_KEY]."
sandbox.runs_agent: "the run can change {{.Path}}, which starts the agent. Install the agent outside the job's folder"
sandbox.fetched_agent: "{{.Program}} would look for the agent in the job's folder. Install the agent, and name its program as command"
sandbox.runs_helper: "The agent's login helper was not run, because the run can change {{.Path}}. Move that out of the job's folder."
