package cli

import "github.com/spf13/cobra"

func demoCommand(*console) *cobra.Command {
	return &cobra.Command{Use: "demo", Hidden: true}
}
