package cli

import (
	"os"
	"strings"

	"github.com/spf13/cobra"

	"handoff/internal/plumbing/home"
	"handoff/internal/plumbing/text"
	"handoff/internal/setup/skills"
)

func (a *app) skillsCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "skills", Short: "List, add, disable and enable skills in every harness"}
	cmd.AddCommand(
		skillsSubcommand("list", "List the skills in every harness's global and project folders", 0,
			func(_ string, sel skills.Selection) ([]skills.Skill, error) { return skills.List(sel) }),
		skillsSubcommand("add PATH", "Install a Markdown file, or a folder that has a SKILL.md, for every installed harness", 1, addSkill),
		skillsSubcommand("disable NAME", "Move a skill to where no harness looks", 1,
			func(name string, sel skills.Selection) ([]skills.Skill, error) {
				return skills.SetEnabled(name, false, sel)
			}),
		skillsSubcommand("enable NAME", "Bring a disabled skill back", 1,
			func(name string, sel skills.Selection) ([]skills.Skill, error) {
				return skills.SetEnabled(name, true, sel)
			}),
	)
	return cmd
}

// skillsSubcommand returns a command that prints the skills that act returns.
func skillsSubcommand(use, short string, arguments int, act func(string, skills.Selection) ([]skills.Skill, error)) *cobra.Command {
	var sel skills.Selection
	var asJSON bool
	cmd := &cobra.Command{
		Use:   use,
		Short: short,
		Args:  cobra.ExactArgs(arguments),
		RunE: func(_ *cobra.Command, args []string) (err error) {
			if sel.Dir, err = os.Getwd(); err != nil {
				return err
			}
			found, err := act(firstArg(args), sel)
			switch {
			case err != nil:
				return err
			case asJSON:
				return printJSONList(found)
			}
			return printSkills(found)
		},
	}
	cmd.Flags().StringVar(&sel.Harness, "harness", "", "only the folders of this `HARNESS`")
	cmd.Flags().BoolVar(&sel.Project, "project", false, "only the folders of this project")
	completeFlag(cmd, "harness", skills.Harnesses())
	jsonFlag(cmd, &asJSON)
	return cmd
}

func addSkill(path string, sel skills.Selection) ([]skills.Skill, error) {
	files, err := skills.Read(path)
	if err != nil {
		return nil, err
	}
	added, err := skills.Add(files, sel)
	if err == nil && added[0].Description == "" {
		warn("the skill has no description, so agents cannot tell when to use it, and some skip it")
	}
	return added, err
}

func printSkills(found []skills.Skill) error {
	if len(found) == 0 {
		return printText("(no skills)")
	}
	rows := [][]string{{"SKILL", "STATE", "SCOPE", "FOLDER", "HARNESSES", "DESCRIPTION"}}
	for _, s := range found {
		state := "disabled"
		if s.Enabled {
			state = "enabled"
		}
		if s.Linked {
			state += ", linked"
		}
		rows = append(rows, []string{text.Line(s.Name, 64), state, string(s.Scope), home.Abbreviate(s.Folder), strings.Join(s.Harnesses, ","), text.Line(s.Description, 50)})
	}
	return printTable(rows)
}
