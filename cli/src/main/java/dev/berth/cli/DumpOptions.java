package dev.berth.cli;

import com.google.common.collect.ImmutableMap;
import dev.berth.dump.internal.Dump;
import dev.berth.formats.config.PluginCatalog;
import dev.berth.formats.config.Policy;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;

/** The options of the commands that read a dumped cluster. */
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
final class DumpOptions {
  @Option(
      names = "--cluster",
      required = true,
      paramLabel = "DUMP",
      description = "From 'kubectl get nodes,pods -A -o json', or -o yaml. May be repeated.")
  private List<Path> files;

  @Option(
      names = "--policy",
      paramLabel = "FILE",
      description = "Scores, levels, cells and queues.")
  private @Nullable Path policy;

  @Mixin private PluginOptions plugins;

  @Option(
      names = "--scheduler-name",
      paramLabel = "NAME",
      description = "Pods of other schedulers are foreign, and never evicted. May be repeated.")
  private Set<String> schedulerNames = new HashSet<>();

  @Option(names = "--json", description = "Print only JSON.")
  boolean json;

  Policy policy() {
    PluginCatalog catalog = plugins.catalog();
    return policy == null ? Policy.defaults() : Policy.read(policy, catalog);
  }

  Dump dump(Policy rules) {
    return Dump.read(files, schedulerNames, rules.levels());
  }

  static String summary(Dump dump) {
    return "Cluster: %s, %s%s"
        .formatted(
            count(dump.nodeCount(), "node"),
            count(dump.boundCount(), "bound pod"),
            dump.pendingCount() == 0
                ? ""
                : "; " + count(dump.pendingCount(), "pending pod") + " left out");
  }

  static Map<String, Object> summaryJson(Dump dump) {
    return ImmutableMap.of(
        "nodes",
        dump.nodeCount(),
        "boundPods",
        dump.boundCount(),
        "pendingPods",
        dump.pendingCount());
  }

  static String count(int count, String noun) {
    return count + " " + noun + (count == 1 ? "" : "s");
  }

  static void warnOfLack(Dump dump, Policy policy, CommandSpec spec) {
    dump.lack(policy)
        .ifPresent(
            lack ->
                spec.commandLine()
                    .getErr()
                    .println("berth: the cells lack hardware, which counts as failed: " + lack));
  }
}
