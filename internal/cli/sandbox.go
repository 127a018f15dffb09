package cli

import "github.com/spf13/cobra"

func sandboxCommand(*console) *cobra.Command {
	return &cobra.Command{Use: "sandbox", Hidden: true}
}
