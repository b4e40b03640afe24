// Package scheduler works out when jobs are due. It has no clock and no store: every function is given its instants.
//
// [Parse] turns a schedule's text into a core.Schedule, which gives the next slot after any instant. A slot is one
// scheduled time. Slots depend only on the text and the time zone, so they are the same after a restart.
//
// The caller stores, for each job, the instant up to which its slots have been handled, called claimed. [Agenda]
// tells which jobs have a slot after that instant which has now come, and [Review] says whether it runs, runs late or
// is missed.
package scheduler
