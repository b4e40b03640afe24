// Package nats links the daemon to workers on other machines, through a NATS server.
//
// Whatever must not be lost is a stored message: orders from the daemon, and updates, logs and mail from a
// worker. It waits as packets in the sender's outbox until JetStream has it, and the receiver handles it in
// order and once. Whatever is useless unless answered promptly is a call from the worker to the daemon: a
// heartbeat, the claim of a run, the reading of mail.
//
// Fleet is the daemon's end and Worker the other. Server writes the NATS server's set-up.
package nats

import (
	"strings"
	"time"

	"github.com/veglia-bot/veglia/core"
)

const (
	ordersStream  = "VEGLIA_ORDERS"
	updatesStream = "VEGLIA_NEWS"
	// rollCallSubject asks every worker for a heartbeat now.
	rollCallSubject = "veglia.roll-call"
	// anyHost stands for every worker in a subject.
	anyHost = "*"
)

// subject makes the subjects of one worker. They all have its name in them, which lets the server's permissions
// keep workers apart.
func subject(host, topic string) string { return "veglia." + host + "." + topic }

func ordersSubject(host string) string { return subject(host, "orders") }

func updatesSubject(host string) string { return subject(host, "news") }

func callSubject(host, name string) string { return subject(host, "call."+name) }

func replyPrefix(host string) string { return subject(host, "reply") }

func hostOf(subject string) string { return strings.Split(subject, ".")[1] }

// CheckName refuses what cannot name a worker in a subject, a consumer and a file.
func CheckName(name string) error {
	const (
		longest      = 63
		alphanumeric = "abcdefghijklmnopqrstuvwxyz0123456789"
	)
	if name == "" || len(name) > longest || strings.Trim(name, alphanumeric+"-_") != "" || name == DaemonName {
		return core.Say("nats.bad_name").With("Name", name).Counting(longest)
	}
	return nil
}

// heartbeatInterval is the time between a worker's heartbeats.
func heartbeatInterval(lease time.Duration) time.Duration { return min(lease/6, core.MaxSleep) }
