package web

import (
	"handoff/internal/manage"
	"handoff/internal/plumbing/home"
)

func (s scope) servers() manage.Selection {
	return manage.Selection{Dir: s.dir(), Harness: s.Harness, Project: s.Project != ""}
}

func listServers(c apiRequest) (any, error) {
	servers, err := c.manager().Servers(scope{}.servers())
	for i := range servers {
		servers[i].Project = home.Abbreviate(servers[i].Project)
	}
	return jsonList(servers, err)
}

type serverForm struct {
	scope
	Name    string
	Command []string
}

func addServer(c apiRequest, f serverForm) (any, error) {
	return c.manager().AddServer(f.Name, f.Command, f.servers())
}

func editServer(c apiRequest, f serverForm) (any, error) {
	return c.manager().EditServer(c.path("name"), f.Command, f.servers())
}

func enableServer(c apiRequest, t toggle) (any, error) {
	return c.manager().EnableServer(c.path("name"), t.Enabled, t.servers())
}

func removeServer(c apiRequest, s scope) (any, error) {
	return c.manager().RemoveServer(c.path("name"), s.servers())
}
