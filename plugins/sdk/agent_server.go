package sdk

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/veglia-bot/veglia/plugins/sdk/protocol"
)

// maxUnreadTells is more than Veglia lets wait for one run.
const maxUnreadTells = 64

type agentServer struct {
	protocol.UnimplementedAgentServer
	agent Agent
}

func (s agentServer) Check(_ context.Context, profile *protocol.Profile) (*protocol.CheckReply, error) {
	return checkReply(s.agent.Check(decodeProfile(profile))), nil
}

func (s agentServer) Inspect(ctx context.Context, request *protocol.InspectRequest) (*protocol.Setup, error) {
	depth := ReadSettings
	if request.GetTryProgram() {
		depth = TryProgram
	}
	setup, err := s.agent.Inspect(ctx, decodeProfile(request.GetProfile()), request.GetDir(), depth)
	return encodeSetup(setup), shortError(err)
}

func (s agentServer) Forget(ctx context.Context, request *protocol.ForgetRequest) (_ *protocol.ForgetReply, err error) {
	if keeper, keepsTranscripts := s.agent.(Forgetter); keepsTranscripts {
		unusedSince := time.Unix(request.GetUnusedSince(), 0)
		err = keeper.Forget(ctx, decodeProfile(request.GetProfile()), request.GetSessions(), unusedSince)
	}
	return &protocol.ForgetReply{}, shortError(err)
}

func (s agentServer) Work(stream protocol.Agent_WorkServer) error {
	first, err := stream.Recv()
	if err != nil {
		return err
	}
	start := first.GetStart()
	if start == nil {
		return errors.New("a conversation must begin with start")
	}

	ctx, stop := context.WithCancel(stream.Context())
	defer stop()
	supervisor := &remoteSupervisor{stream: stream, stopped: ctx.Done(), open: map[uint64]chan Permission{}}
	work := decodeWork(start)
	if start.GetSendsTells() {
		supervisor.tells = make(chan Tell, maxUnreadTells)
		work.Tells = supervisor.tells
	}
	go supervisor.listen(stop)

	result, err := s.agent.Work(ctx, decodeProfile(start.GetProfile()), work, supervisor)
	if err == nil {
		supervisor.send(&protocol.FromAgent{Message: &protocol.FromAgent_Result{Result: encodeResult(result)}})
	}
	supervisor.close()
	return shortError(err)
}

// remoteSupervisor is the Supervisor at the other end of a stream.
type remoteSupervisor struct {
	stream  protocol.Agent_WorkServer
	stopped <-chan struct{}
	tells   chan Tell

	sending sync.Mutex
	closed  bool

	mutex  sync.Mutex
	lastID uint64
	open   map[uint64]chan Permission
}

func (r *remoteSupervisor) Permit(ctx context.Context, action Action) Permission {
	encoded := encodeAction(&action)
	if proto.Size(encoded) > maxAction {
		r.Observe(Event{Trouble: &Trouble{Kind: OtherTrouble, Detail: fmt.Sprintf(
			"a use of %s was refused, since at over %d MiB it is too large to review", action.Tool, maxAction>>20)}})
		return Permission{Message: fmt.Sprintf(
			"This action is larger than %d MiB, too large to be reviewed. Do it in smaller steps.", maxAction>>20)}
	}
	id, answer := r.expect()
	defer r.forget(id)
	request := &protocol.Request{Id: id, Action: encoded}
	r.send(&protocol.FromAgent{Message: &protocol.FromAgent_Request{Request: request}})
	select {
	case permission := <-answer:
		return permission
	case <-ctx.Done():
		r.send(&protocol.FromAgent{Message: &protocol.FromAgent_Withdrawn{Withdrawn: id}})
	case <-r.stopped:
	}
	return Permission{Message: "The request ended before it was answered."}
}

func (r *remoteSupervisor) Observe(event Event) {
	for encoded := range encodeEvent(event) {
		r.send(&protocol.FromAgent{Message: &protocol.FromAgent_Event{Event: encoded}})
	}
}

// listen passes each answer to the Permit that waits for it, and each tell to the agent, until the stream ends. It
// calls stop when Veglia says so, and when the stream ends.
func (r *remoteSupervisor) listen(stop func()) {
	defer stop()
	for {
		message, err := r.stream.Recv()
		if err != nil {
			return
		}
		if message.GetStop() {
			stop()
		}
		if tell := message.GetTell(); tell != nil {
			select {
			case r.tells <- Tell{ID: tell.GetId(), Text: tell.GetText()}:
			default: // Waiting would hold up the answers. Veglia gives an unheard tell again.
			}
		}
		if given := message.GetPermission(); given != nil {
			if answer := r.forget(given.GetId()); answer != nil {
				answer <- Permission{
					Allowed: given.GetAllowed(), Message: given.GetMessage(), Choices: given.GetChoices(),
				}
			}
		}
	}
}

func (r *remoteSupervisor) expect() (uint64, <-chan Permission) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.lastID++
	r.open[r.lastID] = make(chan Permission, 1)
	return r.lastID, r.open[r.lastID]
}

func (r *remoteSupervisor) forget(id uint64) chan<- Permission {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	answer := r.open[id]
	delete(r.open, id)
	return answer
}

func (r *remoteSupervisor) send(message *protocol.FromAgent) {
	r.sending.Lock()
	defer r.sending.Unlock()
	if !r.closed {
		// A broken stream also ends listen, which stops the conversation.
		_ = r.stream.Send(message)
	}
}

// close makes send drop whatever the agent's goroutines send after Work has returned.
func (r *remoteSupervisor) close() {
	r.sending.Lock()
	defer r.sending.Unlock()
	r.closed = true
}
