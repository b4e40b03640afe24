package core

import (
	"context"
	"errors"
	"io"
	"time"
)

// Console names the daemon's terminal, which stands in for a chat while none is set up. Every other
// chat declares its name in its own folder.
const Console = "console"

// Address is a destination in a chat service: a chat or channel, or else a user's private chat.
type Address struct {
	Service string `json:"channel"`
	Chat    string `json:"chat,omitempty"`
	Topic   string `json:"topic,omitempty"`
	User    string `json:"user,omitempty"`
}

// IsZero reports whether the address is empty.
func (a Address) IsZero() bool { return a == Address{} }

// MessageRef names a message that exists in a chat. Send and Input.About give equal values for
// one message. Here and in Input.From, a private chat is always named by its User.
type MessageRef struct {
	At Address `json:"at"`
	ID string  `json:"id"`
}

// Envelope is one part of a message, ready to send.
type Envelope struct {
	To      Address
	Message Message
	Silent  bool
	// Plain asks for no markup, after the service has rejected the formatted message.
	Plain bool
	// Key is the same on every try of this part, for services that can drop a repeat.
	// It has at most 25 characters.
	Key string
}

// Transport is one chat service. It only translates: it knows no command and retries no send.
// Its errors hold no secret, and are *SendError wherever a plain retry is not the answer.
type Transport interface {
	// Name is the Service of its addresses: the key of its section in the config, or Console.
	Name() string
	// Listen connects, reconnects and hands inputs to the receiver until ctx ends.
	Listen(ctx context.Context, receiver Receiver)
	// CatchUp has Listen ask the service afresh, since a connection from before a sleep may be dead. It returns
	// once the receiver has been given every input that waited there at the call. It fails only when ctx ends, and
	// may be called before Listen.
	CatchUp(ctx context.Context) error
	// Split cuts a message into parts that each fit one Send. The buttons are on the last part,
	// with the end of the text. Very long text becomes a file. Nothing is left out.
	Split(message Message) []Message
	// Send delivers one part.
	Send(ctx context.Context, envelope Envelope) (MessageRef, error)
	// Edit replaces the text and buttons of a sent part. Changing nothing is success.
	Edit(ctx context.Context, sent MessageRef, message Message) error
	// RateLimit gives the service's limits on sends and edits to one address.
	RateLimit(to Address) RateLimit
	// Respond gives the immediate answer that an input needs, once. It is best effort.
	Respond(ctx context.Context, input Input, response Response) error
	// Download opens a file that an owner sent.
	Download(ctx context.Context, file Upload) (io.ReadCloser, error)
	// Invitation tells a person how to send a pairing code: a link, or a command to type.
	Invitation(ctx context.Context, code string) (Phrase, error)
}

// ErrTokenRefused marks an error that means that a chat service does not accept a token, as opposed to
// being out of reach.
var ErrTokenRefused = errors.New("the token was refused")

// ErrMessageGone marks a rejected edit of a message that is no longer in its chat, as when the owner has deleted it.
var ErrMessageGone = errors.New("the message is no longer there")

// Bot is the account that a token belongs to.
type Bot struct {
	Name string
	// Link is where a person opens a chat with it, or adds it to a server.
	Link string
}

// RateLimit is a token bucket: Burst at once, then one each Every. The zero value is no limit.
type RateLimit struct {
	Every time.Duration
	Burst int
}

// ErrKeptInMemory is how Receive says that it has taken inputs which the store refuses for now. The transport must
// go on to later inputs, since one may be a stop. It leaves these unconfirmed if it can, to outlive a restart.
var ErrKeptInMemory = errors.New("the inputs are kept in memory only")

// Receiver takes what a transport receives. Package chat implements it, once for all services.
type Receiver interface {
	// Receive stores inputs, in order, and returns before acting on them. The transport confirms
	// them to the service only after it succeeds, but see ErrKeptInMemory. Repeats and strangers are dropped here.
	Receive(inputs []Input) error
	// Menu lists the commands for the service's menu, in the owner's language.
	Menu() []MenuItem
	// Complete suggests values for the first argument of a command that is being typed.
	Complete(sender Sender, command, typed string) []string
	// Connected says that inputs are arriving, and clears any trouble. afterGap says that some button
	// presses may have been lost since inputs last arrived, or since Listen began.
	Connected(afterGap bool)
	// Troubled says what is wrong with the connection, and the fix.
	Troubled(trouble Phrase)
	// Unreadable says that an input was skipped because it could not be decoded. sender is the id of whoever
	// sent it, or empty when that is not known.
	Unreadable(sender string, err error)
	// Anonymous says that a message for the bot was skipped because the service does not say which person sent it.
	// publicName is the other name by which a config can refer to that chat, or empty.
	Anonymous(from Address, publicName string)
	// MenuRegistered gives the result of each try at registering the menu.
	MenuRegistered(err error)
}

// MenuItem is one command of the menu.
type MenuItem struct {
	Name        string
	Description string
	// Arguments describes what may follow the name. Empty means nothing.
	Arguments string
	// Completes says that Complete knows its first argument, and TakesFile that a file may go along.
	Completes bool
	TakesFile bool
	// TakesProse says that its arguments may end in sentences, and not only in names and values.
	TakesProse bool
}

// Sender is the person behind an input.
type Sender struct {
	ID   string `json:"id"`
	Name string `json:"name,omitempty"`
}

// InputID is unique among all chats and bots, and the same when a service repeats an input.
type InputID string

// Input is one thing that a person did in a chat: a command, some text, a press, or a filled form.
type Input struct {
	ID     InputID `json:"id"`
	From   Address `json:"from"`
	Sender Sender  `json:"sender"`
	// At is when it was typed. It is zero when the service does not say.
	At time.Time `json:"at,omitzero"`
	// Command is in lower case, without its slash or the bot's name.
	Command string `json:"command,omitempty"`
	// Text is a command's arguments, a plain message, or what was typed in a form.
	Text string `json:"text,omitempty"`
	// Press is the button that was pressed or, with Form, the press that the form was given.
	Press *Press `json:"press,omitempty"`
	Form  bool   `json:"form,omitempty"`
	// About is the message that has the button, or that was replied to.
	About *MessageRef `json:"about,omitempty"`
	Files []Upload    `json:"files,omitempty"`
	// Forwarded says that the text or the files are somebody else's, and the sender has only passed them on.
	Forwarded bool `json:"forwarded,omitempty"`
	// Token is what the transport needs in order to Respond to this input. It is never stored.
	Token string `json:"-"`
}

// Upload is a file that an owner sent.
type Upload struct {
	Name string `json:"name"`
	Size int64  `json:"size,omitempty"`
	// Handle is what the transport needs in order to Download the file.
	Handle string `json:"handle"`
	// Voice says that it was recorded in the chat as a voice note.
	Voice bool `json:"voice,omitempty"`
}

// Response is the immediate answer to an input. The zero value only acknowledges it.
type Response struct {
	// Toast is a few words that only the sender sees.
	Toast string
	// Form asks the sender to type something, in a form or as a reply.
	Form *Form
}

// Form asks for one text, which comes back as an Input with Form and this Press.
type Form struct {
	Title string
	Label string
	Press Press
	// InPrivate is the toast for a chat that takes no typed answer, so that the sender is asked in private.
	InPrivate string
}

// SendError is a failed send or edit of which more is known than that it failed. Exactly one of the fields
// after Err is set.
type SendError struct {
	Err error
	// RetryAfter is how long the service asks us to wait before the next call.
	RetryAfter time.Duration
	// Rejected says that this message will never be accepted as it is.
	Rejected bool
	// Unreachable says why nothing can be sent to the address for now, and the fix.
	Unreachable Phrase
	// Offline says that no connection could be made, so the service has not seen the message.
	Offline bool
	// MovedTo is the address's new Chat.
	MovedTo string
}

func (e *SendError) Error() string { return e.Err.Error() }

func (e *SendError) Unwrap() error { return e.Err }
