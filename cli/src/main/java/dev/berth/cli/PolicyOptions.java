package dev.berth.cli;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.base.Splitter;
import dev.berth.formats.config.Policy;
import dev.berth.formats.trace.TraceJob;
import dev.berth.gang.Dispatcher;
import dev.berth.gang.model.JobOrder;
import dev.berth.simulator.replay.SimulatedPolicy;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The policies that a simulation compares. A bad option is an illegal argument. */
final class PolicyOptions {
  private static final String DEFAULT_POLICIES = "spread,default,berth,fair-share";

  @Option(
      names = "--policy",
      paramLabel = "NAME|FILE",
      completionCandidates = StockNames.class,
      description =
          "Policy files, or any of ${COMPLETION-CANDIDATES}. Repeat it, or use commas. Default: "
              + DEFAULT_POLICIES
              + "; with --order, default.")
  private List<String> arguments = new ArrayList<>();

  @Option(
      names = "--order",
      split = ",",
      paramLabel = "NAME",
      description = "Run each policy under each of these orders: age, strict, sjf, srtf, las.")
  private List<String> orders = new ArrayList<>();

  @Option(
      names = "--reserve-after",
      paramLabel = "TIME|never",
      description = "Under every policy, let a job hold room once it has waited this long.")
  private @Nullable String reserveAfter;

  /** Those that {@link #read} has read. */
  final Map<Path, Policy> files = new LinkedHashMap<>();

  List<SimulatedPolicy> read(PluginOptions plugins) {
    String usual = orders.isEmpty() ? DEFAULT_POLICIES : "default";
    Collection<SimulatedPolicy> policies =
        named(arguments.isEmpty() ? List.of(usual) : arguments, plugins);
    return policies.stream()
        .map(this::withHolds)
        .flatMap(policy -> inEachOrder(policy, policies.size() > 1 ? policy.name() + "/" : ""))
        .toList();
  }

  /** Without run times, the orders that go by them would quietly be that of age. */
  void checkRuntimes(List<TraceJob> jobs) {
    boolean stated = jobs.stream().anyMatch(job -> job.gang().runtime().isPresent());
    for (String name : orders) {
      checkArgument(
          stated || !List.of(JobOrder.sjf(), JobOrder.srtf()).contains(order(name)),
          "--order %s goes by run times, and no job states one; add --true-runtimes",
          name);
    }
  }

  private Stream<SimulatedPolicy> inEachOrder(SimulatedPolicy policy, String prefix) {
    return orders.isEmpty()
        ? Stream.of(policy)
        : orders.stream()
            .map(PolicyOptions::order)
            .map(order -> policy.adjusted(prefix + order, each -> each.setJobOrder(order)));
  }

  private static JobOrder order(String name) {
    JobOrder order = JobOrder.stock().get(name.strip().toLowerCase(Locale.ROOT));
    if (order == null) {
      throw new IllegalArgumentException(
          "--order has \"%s\"; use any of %s"
              .formatted(name, String.join(", ", JobOrder.stock().keySet())));
    }
    return order;
  }

  private SimulatedPolicy withHolds(SimulatedPolicy policy) {
    if (reserveAfter == null) {
      return policy;
    }
    if (reserveAfter.equalsIgnoreCase("never")) {
      return policy.adjusted(policy.name(), Dispatcher::setReserveNever);
    }
    Duration wait = TimeOption.parse("--reserve-after", reserveAfter);
    return policy.adjusted(policy.name(), dispatcher -> dispatcher.setReserveAfter(wait));
  }

  private Collection<SimulatedPolicy> named(List<String> names, PluginOptions plugins) {
    Map<String, SimulatedPolicy> policies = new LinkedHashMap<>();
    for (String typed : names.stream().flatMap(PolicyOptions::split).toList()) {
      String stock = typed.toLowerCase(Locale.ROOT);
      if (SimulatedPolicy.stockNames().contains(stock)) {
        checkArgument(!policies.containsKey(stock), "policy \"%s\" appears twice; keep one", stock);
        policies.put(stock, SimulatedPolicy.stock(stock));
      } else {
        Path file = Path.of(typed);
        checkArgument(
            Files.isRegularFile(file),
            "policy \"%s\" is not a file; give a policy's path, or use one of %s",
            typed,
            String.join(", ", SimulatedPolicy.stockNames()));
        String name = PolicyNames.of(file, policies.keySet());
        Policy policy = Policy.read(file, plugins.catalog());
        files.put(file, policy);
        policies.put(name, SimulatedPolicy.of(name, policy));
      }
    }
    return policies.values();
  }

  private static Stream<String> split(String argument) {
    return Files.isRegularFile(Path.of(argument))
        ? Stream.of(argument)
        : Splitter.on(',').trimResults().splitToStream(argument);
  }

  static final class StockNames implements Iterable<String> {
    @Override
    public Iterator<String> iterator() {
      return SimulatedPolicy.stockNames().iterator();
    }
  }
}
