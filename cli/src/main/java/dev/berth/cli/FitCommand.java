package dev.berth.cli;

import com.google.common.collect.ImmutableMap;
import dev.berth.core.decision.Reason;
import dev.berth.core.model.AllocatedDevice;
import dev.berth.core.model.Device;
import dev.berth.core.model.Placement;
import dev.berth.dump.internal.Dump;
import dev.berth.dump.internal.Fit;
import dev.berth.dump.internal.Manifest;
import dev.berth.formats.config.Policy;
import dev.berth.formats.internal.text.JsonText;
import dev.berth.kubernetes.internal.report.DeviceViews;
import dev.berth.kubernetes.internal.report.JsonViews;
import dev.berth.kubernetes.internal.report.Wording;
import dev.berth.kubernetes.internal.translate.Names;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.concurrent.Callable;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(
    name = "fit",
    description =
        "Says whether a manifest would start on a dumped cluster, where, and at whose cost.",
    sortOptions = false)
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
final class FitCommand implements Callable<Integer> {
  private static final int MAX_ROWS = 32;

  @Spec private CommandSpec spec;
  @Mixin private DumpOptions options;

  @Parameters(
      paramLabel = "JOB",
      description = "A manifest of pods, or of workloads such as Jobs, JobSets and PyTorchJobs.")
  private Path file;

  @Override
  public Integer call() {
    // The small files first, so that a mistake in one does not wait for the dump.
    Manifest manifest = Manifest.read(file);
    Policy policy = options.policy();
    Dump dump = options.dump(policy);
    Fit fit = Fit.of(dump, policy, manifest);
    DumpOptions.warnOfLack(dump, policy, spec);
    PrintWriter out = spec.commandLine().getOut();
    if (options.json) {
      JsonText.print(out, json(dump, fit));
    } else {
      out.println(DumpOptions.summary(dump));
      print(fit, out);
    }
    return fit.starts() ? 0 : 1;
  }

  private static void print(Fit fit, PrintWriter out) {
    for (Fit.Job job : fit.jobs()) {
      out.println(job.name() + " " + verdict(job));
      rows(job.placements(), FitCommand::describe, out);
      Wording.withoutEchoes(job.reasons()).forEach(reason -> out.println("  " + describe(reason)));
    }
    if (!fit.evictions().isEmpty()) {
      out.println("It would evict " + DumpOptions.count(fit.evictions().size(), "pod") + ":");
      rows(
          fit.evictions(),
          victim ->
              "%s on %s (priority %d), for %s"
                  .formatted(victim.pod(), victim.node(), victim.priority(), victim.forJob()),
          out);
    }
    if (!fit.moves().isEmpty()) {
      out.println("It would move " + DumpOptions.count(fit.moves().size(), "pod") + ":");
      rows(
          fit.moves(),
          move ->
              "%s from %s to %s, for %s"
                  .formatted(move.pod(), move.from(), move.to(), move.forJob()),
          out);
    }
    if (!fit.demoted().isEmpty()) {
      out.println("These would lose their guarantee and run on:");
      rows(fit.demoted(), name -> name, out);
    }
    if (!fit.passedOver().isEmpty()) {
      out.println("Passed over:");
      rows(fit.passedOver(), name -> name, out);
    }
  }

  private static String verdict(Fit.Job job) {
    int placed = job.placements().size();
    String pods = DumpOptions.count(placed + job.waiting().size(), "pod");
    String share = job.waiting().isEmpty() ? pods : placed + " of " + pods;
    return switch (job.state()) {
      case RUNNING -> "would start with " + share + (job.guaranteed() ? ", guaranteed" : "");
      case RESERVING -> "would start with " + share + " once terminating pods have gone";
      case REJECTED -> "would be rejected";
      default ->
          placed == 0 ? "would not start" : "would not start in full: " + share + " would run";
    };
  }

  /** A reason about nodes is a phrase that follows their number. */
  private static String describe(Reason reason) {
    return (reason.nodeCount() == 0 ? "" : DumpOptions.count(reason.nodeCount(), "node") + " ")
        + reason.message();
  }

  private static String describe(Placement placement) {
    Map<Boolean, List<Integer>> cards =
        placement.gpus().toList().stream()
            .collect(Collectors.partitioningBy(card -> hasWhole(placement, card)));
    String with =
        Stream.of(true, false)
            .filter(whole -> !cards.getOrDefault(whole, List.of()).isEmpty())
            .map(whole -> (whole ? "" : "a part of ") + gpus(cards.getOrDefault(whole, List.of())))
            .collect(Collectors.joining(" and "));
    return Names.withoutUid(placement.pod().name())
        + " on "
        + placement.node()
        + (with.isEmpty() ? "" : " with " + with)
        + (placement.devices().isEmpty()
            ? ""
            : " (" + String.join("; ", DeviceViews.describe(placement)) + ")");
  }

  private static String gpus(List<Integer> cards) {
    return (cards.size() > 1 ? "gpus " : "gpu ")
        + cards.stream().map(String::valueOf).collect(Collectors.joining(","));
  }

  /** A claim for devices states only the least that it could get, so the devices tell. */
  private static boolean hasWhole(Placement placement, int card) {
    return placement.devices().stream()
        .map(AllocatedDevice::device)
        .filter(device -> device.gpu().equals(OptionalInt.of(card)))
        .findFirst()
        .map(device -> device.kind() == Device.Kind.CARD)
        .orElseGet(
            () ->
                IntStream.range(0, placement.gpusByClaim().size())
                    .filter(claim -> placement.gpusByClaim().get(claim).contains(card))
                    .allMatch(claim -> placement.pod().gpuClaims().get(claim).isWhole()));
  }

  private static <T> void rows(List<T> items, Function<T, String> text, PrintWriter out) {
    items.stream().limit(MAX_ROWS).forEach(item -> out.println("  " + text.apply(item)));
    if (items.size() > MAX_ROWS) {
      out.println("  and " + (items.size() - MAX_ROWS) + " more; --json lists them all");
    }
  }

  private static Map<String, Object> json(Dump dump, Fit fit) {
    Map<String, Object> jobs = new LinkedHashMap<>();
    fit.jobs().forEach(job -> jobs.put(job.name(), json(job)));
    return ImmutableMap.of(
        "cluster",
        DumpOptions.summaryJson(dump),
        "starts",
        fit.starts(),
        "jobs",
        jobs,
        "evicted",
        fit.evictions().stream().map(Fit.Eviction::pod).toList(),
        "moved",
        fit.moves().stream().map(Fit.Move::pod).toList(),
        "demoted",
        fit.demoted(),
        "passedOver",
        fit.passedOver());
  }

  private static Map<String, Object> json(Fit.Job job) {
    return JsonViews.job(
        job.state(),
        job.guaranteed(),
        JsonViews.holding(job.placements()),
        JsonViews.reserved(job.placements()),
        job.waiting(),
        job.reasons(),
        Names::withoutUid);
  }
}
