package core

// Actor is whoever gives a command or an answer.
type Actor struct {
	// Name is what the person is called in the chat or on the machine, or a parent run's job.
	Name string `json:"name,omitempty"`
	// Via is a chat's name, or one of the constants below.
	Via string `json:"via,omitempty"`
	// Run is the parent that answered, when Via is ViaParent.
	Run RunID `json:"run,omitempty"`

	// Chat is where the command was typed, if in a chat.
	Chat Address `json:"-"`
	// Input is the stored chat input that carries the command. The operation marks it as executed in its own
	// transaction, so that a restart never repeats it.
	Input InputID `json:"-"`
}

// The values of Actor.Via that are not chats.
const (
	ViaCommandLine = "cli"
	ViaMCP         = "mcp"
	ViaWeb         = "web"
	ViaParent      = "parent"
	ViaJudge       = "judge"
)

// IsOwner reports whether the actor is an owner or their assistant, and not a model inside Veglia.
func (a Actor) IsOwner() bool { return a.Via != "" && a.Via != ViaParent && a.Via != ViaJudge }
