package core

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Phrase is something to tell the owner, not yet put into a language. Its id names a message in
// locales/. Stored records hold phrases, so an id that was released keeps its meaning.
//
// A Phrase is also the error for whatever the owner can put right: front ends find it with
// errors.As and show it in the owner's language.
type Phrase struct {
	ID string `json:"id"`
	// Count chooses the plural form, and is {{.Count}} in the message.
	Count *int  `json:"count,omitempty"`
	Vars  []Var `json:"vars,omitempty"`
	// Part, if set, is the part that a trouble says is at fault. It is never shown. A report counts the troubles that
	// blame one part, themselves or in a phrase that they hold, as one problem.
	Part Part `json:"part,omitempty"`
}

// Part is something whose failure shows in several places at once.
type Part string

// DataDisk is the disk that holds the data folder.
const DataDisk Part = "disk"

// StorePart is the store, once it is damaged or has been restored.
const StorePart Part = "store"

// ChatPart is a chat service, by the name of its transport.
func ChatPart(service string) Part { return Part("chat " + service) }

// Var fills one {{.Name}} of a message. One of its values is set.
type Var struct {
	Name     string         `json:"name"`
	Text     string         `json:"text,omitempty"`
	Time     time.Time      `json:"time,omitzero"`
	Duration *time.Duration `json:"duration,omitempty"`
	Money    *Dollars       `json:"money,omitempty"`
	Phrase   *Phrase        `json:"phrase,omitempty"`
}

// Say starts a phrase. Give it a literal id, so that the locales' test can find it.
func Say(id string) Phrase { return Phrase{ID: id} }

// With adds text, which is shown as it is.
func (p Phrase) With(name, text string) Phrase { return p.add(Var{Name: name, Text: text}) }

// WithTime adds an instant, shown in the owner's zone.
func (p Phrase) WithTime(name string, at time.Time) Phrase { return p.add(Var{Name: name, Time: at}) }

// WithDuration adds a length of time.
func (p Phrase) WithDuration(name string, d time.Duration) Phrase {
	return p.add(Var{Name: name, Duration: &d})
}

// WithMoney adds an amount.
func (p Phrase) WithMoney(name string, amount Dollars) Phrase {
	return p.add(Var{Name: name, Money: &amount})
}

// WithPhrase adds another phrase.
func (p Phrase) WithPhrase(name string, inner Phrase) Phrase {
	return p.add(Var{Name: name, Phrase: &inner})
}

// Counting sets the number that the message is about.
func (p Phrase) Counting(count int) Phrase {
	p.Count = &count
	return p
}

// Blaming sets the part that is at fault.
func (p Phrase) Blaming(part Part) Phrase {
	p.Part = part
	return p
}

// IsZero reports whether there is nothing to say.
func (p Phrase) IsZero() bool { return p.ID == "" }

// Error gives the id and the values, for logs.
func (p Phrase) Error() string {
	words := []string{p.ID}
	if p.Count != nil {
		words = append(words, fmt.Sprint("Count=", *p.Count))
	}
	for _, v := range p.Vars {
		words = append(words, v.Name+"="+v.plain())
	}
	return strings.Join(words, " ")
}

// Cause is the same for two phrases that differ only in a count, a time, a duration or an amount.
func (p Phrase) Cause() string {
	words := []string{p.ID}
	for _, v := range p.Vars {
		if v.Phrase != nil {
			words = append(words, "("+v.Phrase.Cause()+")")
		} else {
			words = append(words, strconv.Quote(v.Text))
		}
	}
	return strings.Join(words, " ")
}

// MapText gives a copy in which every text, at any depth, has been passed through change.
func (p Phrase) MapText(change func(string) string) Phrase {
	p.Vars = slices.Clone(p.Vars)
	for i, v := range p.Vars {
		p.Vars[i].Text = change(v.Text)
		if v.Phrase != nil {
			p.Vars[i].Phrase = new(v.Phrase.MapText(change))
		}
	}
	return p
}

// Because adds an error as {{.Error}}. One that is a phrase is shown in the owner's language.
func (p Phrase) Because(err error) Phrase {
	if phrase, ok := errors.AsType[Phrase](err); ok {
		return p.WithPhrase("Error", phrase)
	}
	return p.With("Error", err.Error())
}

// Is makes errors.Is compare ids.
func (p Phrase) Is(target error) bool {
	other, ok := target.(Phrase)
	return ok && other.ID == p.ID
}

func (p Phrase) add(v Var) Phrase {
	p.Vars = append(slices.Clip(p.Vars), v)
	return p
}

func (v Var) plain() string {
	switch {
	case v.Phrase != nil:
		return "(" + v.Phrase.Error() + ")"
	case v.Duration != nil:
		return v.Duration.String()
	case v.Money != nil:
		return fmt.Sprintf("$%.2f", *v.Money)
	case !v.Time.IsZero():
		return v.Time.Format(time.RFC3339)
	}
	return fmt.Sprintf("%q", v.Text)
}
