package cli

import (
	"errors"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"handoff/internal/plumbing/home"
	"handoff/internal/plumbing/text"
	"handoff/internal/setup/skills"
)

func (a *app) skillsCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "skills", Short: "List, add, remove, disable and enable skills in every harness"}
	var replace bool
	add := a.skillsSubcommand("add PATH", "Install a Markdown file, or a folder that has a SKILL.md, for every installed harness", 1,
		func(path string, sel skills.Selection) ([]skills.Skill, error) { return addSkill(path, sel, replace) })
	add.Flags().BoolVar(&replace, "replace", false, "take the place of a skill of the same name, and keep the old one aside")
	cmd.AddCommand(
		a.skillsSubcommand("list", "List the skills in every harness's global and project folders", 0,
			func(_ string, sel skills.Selection) ([]skills.Skill, error) { return skills.List(sel) }),
		add,
		a.skillsSubcommand("remove NAME", "Take a skill out of every harness, and keep its files aside", 1, skills.Remove),
		a.skillsSubcommand("disable NAME", "Move a skill to where no harness looks", 1,
			func(name string, sel skills.Selection) ([]skills.Skill, error) {
				return skills.SetEnabled(name, false, sel)
			}),
		a.skillsSubcommand("enable NAME", "Bring a disabled skill back", 1,
			func(name string, sel skills.Selection) ([]skills.Skill, error) {
				return skills.SetEnabled(name, true, sel)
			}),
	)
	return cmd
}

// skillsSubcommand returns a command that prints the skills that act returns.
func (a *app) skillsSubcommand(use, short string, arguments int, act func(string, skills.Selection) ([]skills.Skill, error)) *cobra.Command {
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
			sel.Accounts = a.Accounts()
			found, err := act(firstArg(args), sel)
			switch {
			case err != nil && found == nil:
				return err
			case asJSON:
				return errors.Join(printJSONList(found), err)
			}
			return errors.Join(printSkills(found), printKeptSkills(found, sel), err)
		},
	}
	cmd.Flags().StringVar(&sel.Harness, "harness", "", "only the folders of this `HARNESS`")
	cmd.Flags().BoolVar(&sel.Project, "project", false, "only the folders of this project")
	completeFlag(cmd, "harness", skills.Harnesses())
	jsonFlag(cmd, &asJSON)
	return cmd
}

func addSkill(path string, sel skills.Selection, replace bool) ([]skills.Skill, error) {
	files, err := skills.Read(path)
	if err != nil {
		return nil, err
	}
	install := skills.Add
	if replace {
		install = skills.Replace
	}
	added, err := install(files, sel)
	if err == nil && added[0].Description == "" {
		warn("the skill has no description, so agents cannot tell when to use it, and some skip it")
	}
	return added, err
}

// printKeptSkills says where the removed or replaced copies are, and how to bring them back.
func printKeptSkills(found []skills.Skill, sel skills.Selection) error {
	var lines []string
	for _, s := range found {
		kept, flags := s.Replaced, " --replace"
		if s.Removed && !s.Linked {
			kept = s.Path
		}
		if s.Scope == skills.Project {
			flags += " --project"
		}
		if sel.Harness != "" {
			flags += " --harness " + sel.Harness
		}
		if kept != "" {
			lines = append(lines, "    handoff skills add "+text.ShellQuote(kept)+flags)
		}
	}
	if lines == nil {
		return nil
	}
	return printText("\nThe old files are kept. To bring a copy back, run its command:\n" + strings.Join(lines, "\n"))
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
		if s.Removed {
			state = "removed"
		}
		if s.Linked {
			state += ", linked"
		}
		rows = append(rows, []string{text.Line(s.Name, 64), state, string(s.Scope), home.Abbreviate(s.Folder), strings.Join(s.Harnesses, ","), text.Line(s.Description, 50)})
	}
	return printTable(rows)
}
