package cards

import (
	"regexp"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/core/literal"
	"github.com/veglia-bot/veglia/core/suggestion"
)

// These are the most that a card shows. Fit may leave less.
var (
	actionBounds = literal.Bounds{Characters: 1400, Lines: 30}
	// An edit's path and its diff share the card.
	pathBounds = literal.Bounds{Characters: 240, Lines: 6}
	diffBounds = literal.Bounds{Characters: 1200, Lines: 30}
	// A folder is shown inside a line.
	folderBounds = literal.Bounds{Characters: 150, Lines: 1}
)

const reasonLength = 200

// namesPort matches a Network rule that has a port.
var namesPort = regexp.MustCompile(`:\d+\)$`)

func (s *Sheet) request(id core.RequestID) bool {
	request, found := s.Tx.Requests().Get(id)
	if found {
		s.Fit(func() { s.card(request) })
	}
	return found
}

func (s *Sheet) card(request core.Request) {
	switch {
	case len(request.Action.Questions) > 0:
		s.questions(request)
	case request.IsOpen():
		s.openRequest(request)
	case request.Outcome == core.Expired && !request.BlocksRun():
		// Its run may have ended just after asking, before anyone could answer.
		s.Unanswered(request.ID)
	default:
		s.settledRequest(request, false)
	}
}

func (s *Sheet) openRequest(request core.Request) {
	if request.Serious {
		s.Title(core.Say("card.serious").WithPhrase("Asks", s.asks(request)))
	} else {
		s.Title(core.Say("card.open").WithPhrase("Asks", s.asks(request)))
	}
	s.action(request.Action, true)
	s.why(request)
	s.deadline(request)
	if !request.Serious {
		s.hostGrant(request)
	}
	if !s.isOnPage {
		s.Add(core.LineOf(
			core.Plain(s.Say(core.Say("card.by_typing"))+" "),
			core.Span{Text: "/approve " + string(request.ID), Style: core.Code},
		))
	}

	on := func(verb core.Verb) core.Button { return s.Button(core.Press{Verb: verb, Target: string(request.ID)}) }
	s.Row(on(core.PressAllow), on(core.PressDeny))
	if request.Grant != nil && !request.Serious {
		s.Row(on(core.PressAlways))
	}
	s.Row(on(core.PressDenyBecause))
}

// Unanswered appends a request that the owner did not answer, whole, with the buttons that still apply to it.
func (s *Sheet) Unanswered(id core.RequestID) {
	request, _ := s.Tx.Requests().Get(id)
	s.settledRequest(request, true)
	s.why(request)
	_, isDecided := s.Tx.GrantCovering(request)
	canGrant := request.CanGrantLate() && !isDecided
	if canGrant || request.WasJudged() {
		s.hostGrant(request)
	}
	on := func(verb core.Verb) core.Button { return s.Button(core.Press{Verb: verb, Target: string(request.ID)}) }
	if request.CanContinue() {
		s.Row(on(core.PressAllowContinue))
	}
	if request.WasJudged() {
		s.Line(core.Say("judge.card").WithPhrase("Statement", request.Judgement.Statement()))
		if reason := request.Judgement.Reason; reason != "" {
			s.Add(core.TextBlock(core.Quote, s.Excerpt(reason, reasonLength)))
		}
		s.Row(on(core.PressKeep), on(core.PressNever))
	} else if canGrant {
		s.Row(on(core.PressAlways))
	}
	s.suggestedRule(request)
}

// suggestedRule offers the rule that covers an expired request and other refusals of its job, if there is one.
func (s *Sheet) suggestedRule(request core.Request) {
	suggested, found := suggestion.For(s.Tx, request)
	if !found {
		return
	}
	s.Gap()
	s.Line(core.Say("refusals.card_rule").Counting(suggested.Count).WithPhrase("Meaning", suggested.Meaning()))
	s.Add(core.TextBlock(core.Preformatted, suggested.Rule))
	s.Line(core.Say("refusals.card_covers"))
	s.Add(core.TextBlock(core.Preformatted, strings.Join(suggested.Covers, "\n")))
	s.Row(s.Button(suggested.Press(request.ID)))
}

// hostGrant names the rule that "always for this job" would save for a connection, which can cover more than that.
func (s *Sheet) hostGrant(request core.Request) {
	if request.Action.Connection == nil || request.Grant == nil {
		return
	}
	grant := core.Say("network.card_grant_all_ports")
	if namesPort.MatchString(request.Grant.Rule) {
		grant = core.Say("network.card_grant")
	}
	s.Line(grant.With("Rule", literal.Line(request.Grant.Rule, 300)))
}

func (s *Sheet) why(request core.Request) {
	if request.Outside {
		s.Add(core.LineOf(core.Span{Text: s.Say(core.Say("crossing.card_outside")), Style: core.Bold}))
	}
	if !request.Why.IsZero() {
		s.Line(core.Say("card.why").With("Why", s.Excerpt(s.Say(request.Why), reasonLength)))
	}
}

func (s *Sheet) settledRequest(request core.Request, withFiles bool) {
	s.Title(s.Outcome(s.requestRecord(request)))
	s.Line(core.Say("card.asked_by").With("Job", s.asker(request)))
	s.action(request.Action, withFiles)
	if (request.Outcome == core.AllowedAlways || request.GrantedLate) && request.Grant != nil {
		s.Line(saved(*request.Grant).With("Job", request.Job))
	}
	s.denialNote(request)
}

func (s *Sheet) denialNote(request core.Request) {
	if request.Outcome == core.Denied && request.Note != "" {
		s.Add(core.TextBlock(core.Quote, s.Excerpt(request.Note, reasonLength)))
	}
}

// Outcome says how a request was settled, by whom and when.
func (s *Sheet) Outcome(request api.Request) core.Phrase {
	return request.OutcomeText(s.Printer, s.When)
}

func (s *Sheet) requestRecord(request core.Request) api.Request {
	return api.RequestRecord(s.Printer, request)
}

// RequestLine appends a request in one line. It is for lists, where nothing can be approved.
func (s *Sheet) RequestLine(request api.Request) {
	s.Add(core.LineOf(
		core.Span{Text: request.Job, Style: core.Bold},
		core.Plain(" · "),
		core.Span{Text: s.Excerpt(request.Tool+": "+request.Action, 80), Style: core.Code},
	))
}

// saved says what "always for this job" kept.
func saved(scope core.GrantScope) core.Phrase {
	switch {
	case scope.Rule != "":
		return core.Say("card.saved_rule").With("Rule", literal.Line(scope.Rule, 100))
	case len(scope.Paths) > 0:
		return core.Say("card.saved_paths").Counting(len(scope.Paths))
	case scope.Tool == core.ToolBash:
		return core.Say("card.saved_command")
	}
	return core.Say("card.saved_call")
}

// asker names the job and, in a team or a squad, the member.
func (s *Sheet) asker(request core.Request) string {
	run, _ := s.Tx.Runs().Get(request.Run)
	run.Job = request.Job
	return s.NameOf(s.runRecord(run))
}

func (s *Sheet) asks(request core.Request) core.Phrase {
	var asks core.Phrase
	switch request.Action.Tool {
	case core.ToolBash:
		asks = core.Say("card.asks_command")
	case core.ToolEdit:
		asks = core.Say("card.asks_edit")
	case core.ToolWrite:
		asks = core.Say("card.asks_write")
	case core.ToolRead:
		asks = core.Say("card.asks_read")
	case core.ToolWebFetch:
		asks = core.Say("card.asks_fetch")
	case core.ToolNetwork:
		asks = core.Say("network.card_asks")
	default:
		asks = core.Say("card.asks_tool").With("Tool", s.Excerpt(request.Action.Tool, 80))
	}
	return asks.With("Job", s.asker(request))
}

// action shows what would be done, never the agent's description of it.
func (s *Sheet) action(action core.Action, withFiles bool) {
	if action.Diff == "" {
		s.codeBlock(action.Text(), actionBounds, "action.txt", withFiles)
	} else {
		s.codeBlock(action.Text(), pathBounds, "action.txt", withFiles)
		s.codeBlock(action.Diff, diffBounds, "change.diff", withFiles)
	}
	if action.Connection != nil && action.Connection.WantedBy != "" {
		s.Line(core.Say("network.card_wanted_by"))
		s.codeBlock(action.Connection.WantedBy, pathBounds, "command.txt", false)
	}
	if action.Dir != "" {
		folder := strings.ReplaceAll(literal.Visible(action.Dir), "\n", "⟨U+000A⟩")
		if bounds := s.shrinkBounds(folderBounds); !bounds.Fits(folder) {
			start, end, _ := bounds.Ends(folder)
			s.fileIf(withFiles, "folder.txt", folder)
			folder = start + " […] " + end
		}
		s.Add(core.LineOf(core.Plain(s.Say(core.Say("card.folder"))+" "), core.Span{Text: folder, Style: core.Code}))
	}
}

// codeBlock shows a text as code. If the text exceeds the bounds, it shows the start and the end and says how
// much is left out. With withFiles, which is set on a card that can still allow the action, the whole text is
// then attached as a file.
func (s *Sheet) codeBlock(text string, bounds literal.Bounds, file string, withFiles bool) {
	code := func(text string) {
		if strings.TrimSpace(text) == "" {
			return
		}
		block := core.TextBlock(core.Preformatted, text)
		if strings.HasSuffix(file, ".diff") {
			block.Language = "diff"
		}
		s.Add(block)
	}
	text = literal.Visible(strings.TrimSuffix(text, "\n"))
	bounds = s.shrinkBounds(bounds)
	if bounds.Fits(text) {
		code(text)
		return
	}
	start, end, between := bounds.Ends(text)
	gap := core.Say("card.left_out")
	if withFiles {
		gap = core.Say("card.in_file").With("Name", file)
	}
	code(start)
	s.Item(s.Say(gap.Counting(between)))
	code(end)
	s.fileIf(withFiles, file, text)
}

func (s *Sheet) fileIf(withFiles bool, name, text string) {
	if withFiles {
		s.Files = append(s.Files, core.File{Name: name, Data: []byte(text + "\n")})
	}
}

func (s *Sheet) deadline(request core.Request) {
	if !request.BlocksRun() {
		s.Line(core.Say("network.card_run_goes_on"))
	}
	if !request.Deadline.IsZero() {
		s.Line(core.Say("card.deadline").With("When", s.When(request.Deadline)))
	} else if request.BlocksRun() {
		s.Line(core.Say("card.no_deadline"))
	}
}
