package cli

import "github.com/spf13/cobra"

func assessCommand(*console) *cobra.Command {
	return &cobra.Command{Use: "assess", Hidden: true}
}
