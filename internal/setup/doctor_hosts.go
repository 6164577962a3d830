package setup

import (
	"context"
	"slices"
	"sync"

	"handoff/internal/backend"
	"handoff/internal/host"
	"handoff/internal/plumbing/text"
	"handoff/internal/service"
)

// DiagnoseAsHost checks what another machine needs of this one: git and the backends.
func DiagnoseAsHost(ctx context.Context, s *service.Service) []Finding {
	backends, err := backend.List(s)
	if err != nil {
		return append(checkConfig(s), checkGit(ctx))
	}
	return append([]Finding{checkGit(ctx)}, checkBackends(ctx, s, backends)...)
}

// checkHosts gives at most warnings, because work on this machine needs no host.
func checkHosts(ctx context.Context, s *service.Service) []Finding {
	hosts := s.Settings().Hosts
	findings := make([][]Finding, len(hosts))
	var group sync.WaitGroup
	for i, h := range hosts {
		group.Go(func() { findings[i] = checkHost(ctx, s, h.Name) })
	}
	group.Wait()
	return slices.Concat(findings...)
}

func checkHost(ctx context.Context, s *service.Service, name string) []Finding {
	check, next := "host "+name, "Correct the host in the config."
	conn, err := host.Dial(ctx, s, name)
	if err != nil {
		return []Finding{errorFinding(check, Warning, err, next)}
	}
	defer conn.Close()
	findings := []Finding{{check, OK, "reachable, handoff " + conn.Version, ""}}
	if conn.Banner != "" {
		findings = append(findings, Finding{check, Warning, conn.BannerWarning(), "Have its shell print that only in an interactive login."})
	}
	var theirs []Finding
	if err := conn.Call(ctx, host.Diagnose, struct{}{}, &theirs); err != nil {
		return append(findings, errorFinding(check, Warning, err, next))
	}
	for _, f := range theirs {
		f.Check, f.Detail = check+": "+text.Line(f.Check, 100), text.Line(f.Detail, 500)
		if f.Status == OK {
			f.Next = ""
		} else {
			f.Status, f.Next = Warning, "On "+name+": "+text.Line(f.Next, 500)
		}
		findings = append(findings, f)
	}
	return findings
}
