package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"handoff/internal/plumbing/refusal"
	"handoff/internal/run"
)

func (a *app) modelsCommand() *cobra.Command {
	var asJSON bool
	var filter string
	cmd := &cobra.Command{
		Use:               "models [BACKEND] [FILTER...]",
		Short:             "List the models that a backend's harness offers, and choose one",
		Args:              cobra.ArbitraryArgs,
		ValidArgsFunction: a.completeBackends,
		RunE: func(_ *cobra.Command, args []string) error {
			words := slices.Concat(args[min(len(args), 1):], []string{filter})
			return a.models(firstArg(args), strings.TrimSpace(strings.Join(words, " ")), asJSON)
		},
	}
	cmd.Flags().StringVar(&filter, "filter", "", "only models whose id or name holds these `WORDS`")
	jsonFlag(cmd, &asJSON)
	cmd.AddCommand(a.modelsUseCommand())
	return cmd
}

func (a *app) models(backend, filter string, asJSON bool) error {
	models, err := a.manager().Models(run.Interruptible(), backend, filter)
	switch {
	case err != nil:
		return err
	case asJSON:
		return printJSONList(models)
	case len(models) == 0:
		return printText("(no models)")
	}
	rows := [][]string{{"", "MODEL", "NAME", "EFFORT"}}
	for _, m := range models {
		rows = append(rows, []string{defaultMark(m.Default), m.ID, m.Name, strings.Join(m.Efforts, ", ")})
	}
	return printTable(rows)
}

// defaultMark returns the "*" that marks the model or account that new tasks use.
func defaultMark(chosen bool) string {
	if chosen {
		return "*"
	}
	return ""
}

func (a *app) modelsUseCommand() *cobra.Command {
	var reset bool
	cmd := &cobra.Command{
		Use:               "use BACKEND (MODEL | --reset)",
		Short:             "Save the model of a backend's new tasks",
		Args:              cobra.RangeArgs(1, 2),
		ValidArgsFunction: a.completeBackends,
		RunE: func(_ *cobra.Command, args []string) error {
			backend, model := args[0], strings.TrimSpace(firstArg(args[1:]))
			switch {
			case reset != (model == ""):
				return refusal.Errorf("give either a model or --reset\nSee `handoff models %s`.", backend)
			case reset:
				return printIfOK(a.manager().UseModel(backend, ""), "New tasks on %s use the harness's own model.", backend)
			}
			return printIfOK(a.manager().UseModel(backend, model), "New tasks on %s use %s.", backend, model)
		},
	}
	cmd.Flags().BoolVar(&reset, "reset", false, "leave the choice to the harness again")
	return cmd
}
