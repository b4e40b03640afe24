limits.memory: "{{.Program}} was killed, because the run's commands took more than {{.Memory}} of memory. If they need more, raise memory under sandbox."
limits.processes: "The run was ended, because its commands had more than {{.Count}} processes and threads."
