package cli

import "github.com/spf13/cobra"

func statusCommand(*console) *cobra.Command {
	return &cobra.Command{Use: "status", Hidden: true}
}
