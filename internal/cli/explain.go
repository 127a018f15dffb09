package cli

import "github.com/spf13/cobra"

func explainCommand(*console) *cobra.Command {
	return &cobra.Command{Use: "explain", Hidden: true}
}
