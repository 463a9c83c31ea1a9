package dev.berth.cli;

import dev.berth.formats.internal.scenario.PolicySpec;
import dev.berth.formats.internal.scenario.Scenario;
import dev.berth.formats.internal.text.JsonText;
import dev.berth.simulator.internal.scenario.Outcome;
import dev.berth.simulator.internal.scenario.ScenarioRunner;
import java.io.PrintWriter;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(
    name = "run",
    description = "Runs a scenario, and shows where each pod goes or why it waits.",
    sortOptions = false)
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
final class RunCommand implements Runnable {
  @Spec private CommandSpec spec;

  @Parameters(paramLabel = "SCENARIO", description = "A YAML or JSON file: policy, nodes, steps.")
  private Path file;

  @Option(
      names = "--policy",
      paramLabel = "FILE",
      description = "Start with this policy instead of the scenario's.")
  private @Nullable Path policy;

  @Mixin private PluginOptions plugins;

  @Option(names = "--explain", description = "Show each node's verdict and each score's part.")
  private boolean explain;

  @Option(names = "--json", description = "Print only JSON, with one entry for each step.")
  private boolean json;

  @Override
  public void run() {
    Scenario scenario = Scenario.read(file, plugins.factories());
    if (policy != null) {
      scenario = scenario.withPolicy(PolicySpec.read(policy, plugins.factories()));
    }
    Outcome outcome = ScenarioRunner.run(scenario, explain);
    PrintWriter out = spec.commandLine().getOut();
    if (json) {
      JsonText.print(out, RunJson.of(outcome, explain));
    } else {
      new RunText(out, explain).print(outcome);
    }
  }
}
