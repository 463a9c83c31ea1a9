package dev.berth.cli;

import static java.util.stream.Collectors.joining;

import com.google.common.base.Ascii;
import com.google.common.base.CharMatcher;
import dev.berth.core.decision.NodeVerdict;
import dev.berth.core.decision.Reason;
import dev.berth.core.decision.ReasonCode;
import dev.berth.core.model.Gpu;
import dev.berth.core.model.GpuClaim;
import dev.berth.core.model.GpuSet;
import dev.berth.core.model.Node;
import dev.berth.core.model.Placement;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Resource;
import dev.berth.core.plugin.NodeView;
import dev.berth.gang.model.Defragmentation;
import dev.berth.kubernetes.internal.report.DeviceViews;
import dev.berth.kubernetes.internal.report.JsonViews;
import dev.berth.kubernetes.internal.report.Wording;
import dev.berth.simulator.internal.scenario.Changes;
import dev.berth.simulator.internal.scenario.JobStatus;
import dev.berth.simulator.internal.scenario.Outcome;
import dev.berth.simulator.internal.scenario.StepResult;
import dev.berth.topology.Audit;
import java.io.PrintWriter;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;

/** The text of {@code berth run}: each step with what it did, then the cluster as it ends up. */
final class RunText {
  private static final int MAX_NODE_ROWS = 20;
  private static final int MAX_NAMES = 8;
  private static final List<Resource> SHOWN = List.of(Resource.CPU, Resource.MEMORY, Resource.GPU);

  private final PrintWriter out;
  private final boolean explain;

  RunText(PrintWriter out, boolean explain) {
    this.out = out;
    this.explain = explain;
  }

  void print(Outcome outcome) {
    int width = String.valueOf(outcome.steps().size()).length();
    outcome.findings().forEach(finding -> line(0, "warning: " + finding.message()));
    int number = 0;
    for (StepResult result : outcome.steps()) {
      String label = ++number + ". ";
      line(width + 2 - label.length(), label + result.step().title());
      result.warnings().forEach(warning -> line(width + 4, "warning: " + warning));
      printChanges(width + 4, result.changes(), result.dryRun());
      printAnswer(width + 4, result.answer());
    }
    if (number > 0) {
      out.println();
    }
    printEnd(outcome);
  }

  private void printChanges(int indent, Changes changes, boolean dryRun) {
    if (!changes.evicted().isEmpty()) {
      line(indent, (dryRun ? "would evict " : "evicts ") + few(changes.evicted()));
    }
    if (!changes.moved().isEmpty()) {
      line(indent, (dryRun ? "would move " : "moves ") + few(changes.moved()));
    }
    changes.jobs().forEach(job -> printJob(indent, job, dryRun));
    changes.raised().forEach(finding -> line(indent, "warning: " + finding.message()));
    changes.cleared().forEach(finding -> line(indent, "cleared: " + finding.message()));
  }

  private void printAnswer(int indent, StepResult.Answer answer) {
    if (answer instanceof StepResult.Rated rated) {
      rated.demoted().forEach(job -> line(indent, job + " would lose its guarantee"));
      if (explain && !rated.verdicts().isEmpty()) {
        printVerdicts(indent + 2, rated.verdicts());
      }
    } else if (answer instanceof StepResult.Audited audited) {
      printAudit(indent, audited.audit());
    } else if (answer instanceof StepResult.Demanded demanded) {
      printDemand(indent, demanded);
    } else if (answer instanceof StepResult.Advised advised) {
      printAdvice(indent, advised.advice());
    }
  }

  private void printAdvice(int indent, Defragmentation advice) {
    if (advice.moves().isEmpty()) {
      line(
          indent,
          advice.exhaustive()
              ? "no move would start a job"
              : "found no move that would start a job");
      return;
    }
    for (Defragmentation.Move move : advice.moves()) {
      line(
          indent,
          "move %s from %s to %s, for %s"
              .formatted(
                  move.from().pod().name(), move.from().node(), move.to().node(), move.forGang()));
    }
    line(indent, "would start " + few(List.copyOf(advice.starts().keySet())));
    line(
        indent,
        "price: %s %s, %s %s, %s card-hours of work lost"
            .formatted(
                advice.gangs(),
                advice.gangs() == 1 ? "job" : "jobs",
                decimal(advice.cards()),
                advice.cards() == 1 ? "card" : "cards",
                decimal(advice.workLost() / 3600.0)));
  }

  private void printDemand(int indent, StepResult.Demanded demanded) {
    if (demanded.demand().pods().isEmpty()) {
      line(indent, "new nodes would help no pod");
    }
    printPods(indent, "new nodes would help ", demanded.demand().pods());
    printPods(indent, "a queue's maximum holds back ", demanded.demand().heldByQuota());
    demanded
        .proposal()
        .ifPresent(
            proposal -> {
              proposal.counts().forEach((kind, count) -> line(indent, "add " + count + " " + kind));
              printPods(indent, "these templates would not start ", proposal.unmet());
            });
  }

  private void printPods(int indent, String lead, List<Pod> pods) {
    if (!pods.isEmpty()) {
      line(indent, lead + few(RunJson.names(pods)));
    }
  }

  private void printAudit(int indent, Audit audit) {
    if (audit.findings().isEmpty()) {
      line(indent, "no problems");
    }
    audit.findings().forEach(finding -> line(indent, finding.message()));
    for (Audit.SafeSku sku : audit.safeSkus()) {
      line(
          indent,
          "safe for each %s card: %s %s, limited by %s"
              .formatted(
                  sku.cardType(),
                  sku.resource().name(),
                  sku.resource().format(sku.perGpu()),
                  sku.limitingNode()));
    }
  }

  private void printJob(int indent, JobStatus job, boolean dryRun) {
    String runs = dryRun ? " would run on " : " runs on ";
    for (Placement held : job.pods()) {
      boolean leaving = held.state() == Placement.State.TERMINATING;
      printPod(indent, held, leaving ? " is leaving " : runs, job.guaranteed() && !leaving);
    }
    for (Placement held : job.reserved()) {
      printPod(indent, held, dryRun ? " would reserve " : " reserves ", job.guaranteed());
    }
    String waits = dryRun ? " would wait" : " waits";
    String headline =
        switch (job.state()) {
          case RUNNING -> job.waiting().isEmpty() ? "" : waits + " for " + few(job.waiting());
          case WAITING, RESERVING ->
              waits
                  + job.expectedStart()
                      .filter(start -> job.state() == JobStatus.State.WAITING)
                      .map(
                          start ->
                              " until about "
                                  + Ascii.toLowerCase(
                                      Duration.ofSeconds(start.toSeconds())
                                          .toString()
                                          .substring("PT".length())))
                      .orElse("");
          case EVICTED, FINISHED, REJECTED ->
              (dryRun ? " would be " : " is ") + Ascii.toLowerCase(job.state().name());
        };
    // The reasons for the job as a whole already sum up those of the nodes.
    String why =
        Wording.withoutEchoes(job.reasons()).stream()
            .filter(reason -> reason.nodeCount() == 0 && reason.code() != ReasonCode.NO_NODES)
            .map(Reason::message)
            .collect(joining("; "));
    if (!headline.isEmpty()) {
      line(indent, job.name() + headline + (why.isEmpty() ? "" : ": " + why));
    }
  }

  private void printPod(int indent, Placement held, String verb, boolean guaranteed) {
    line(
        indent,
        held.pod().name() + verb + held.node() + cards(held) + (guaranteed ? ", guaranteed" : ""));
  }

  private static String few(List<String> names) {
    int shown = Math.min(names.size(), MAX_NAMES);
    return String.join(", ", names.subList(0, shown))
        + (shown < names.size() ? " and " + (names.size() - shown) + " more" : "");
  }

  private static String cards(Placement held) {
    List<String> claims = new ArrayList<>();
    for (int i = 0; i < held.gpusByClaim().size(); i++) {
      GpuClaim claim = held.pod().gpuClaims().get(i);
      List<String> amounts = new ArrayList<>();
      if (!claim.isWhole() && claim.share() > 0) {
        amounts.add(JsonViews.number(claim.share() / 10.0, 1).toPlainString() + "%");
      }
      if (!claim.isWhole() && claim.memory() > 0) {
        amounts.add(Resource.MEMORY.format(claim.memory()));
      }
      GpuSet cards = held.gpusByClaim().get(i);
      if (!cards.isEmpty() && claim.deviceRequest().isEmpty()) {
        claims.add(
            (amounts.isEmpty() ? "" : String.join(" and ", amounts) + " of ") + cards(cards));
      }
    }
    claims.addAll(DeviceViews.describe(held));
    return claims.isEmpty() ? "" : " with " + String.join("; ", claims);
  }

  private static String cards(GpuSet cards) {
    return (cards.size() == 1 ? "gpu " : "gpus ")
        + cards.toList().stream().map(String::valueOf).collect(joining(","));
  }

  /** The best node comes first, and equal totals keep the order in which ties are broken. */
  private void printVerdicts(int indent, List<NodeVerdict> verdicts) {
    List<List<String>> rows = new ArrayList<>();
    verdicts.stream()
        .filter(NodeVerdict::fits)
        .sorted(Comparator.comparingDouble(NodeVerdict::total).reversed())
        .forEach(verdict -> rows.add(List.of(verdict.node(), "fits", sum(verdict))));
    for (NodeVerdict verdict : verdicts) {
      if (!verdict.fits()) {
        rows.add(
            List.of(
                verdict.node(),
                "no",
                verdict.reasons().stream().map(Reason::message).collect(joining("; "))));
      }
    }
    table(indent, rows);
  }

  private static String sum(NodeVerdict verdict) {
    if (verdict.scores().isEmpty()) {
      return "no score applies";
    }
    return JsonViews.parts(verdict).entrySet().stream()
        .map(
            part ->
                part.getKey()
                    + " "
                    + decimal(part.getValue().score())
                    + (part.getValue().weight() == 1 ? "" : " x " + part.getValue().weight()))
        .collect(joining(" + ", decimal(verdict.total()) + " = ", ""));
  }

  private void printEnd(Outcome outcome) {
    List<String> counts = new ArrayList<>();
    for (JobStatus.State state : JobStatus.State.values()) {
      long count = outcome.jobs().stream().filter(job -> job.state() == state).count();
      if (count > 0) {
        counts.add(count + " " + Ascii.toLowerCase(state.name()));
      }
    }
    line(0, "Jobs at the end: " + (counts.isEmpty() ? "none" : String.join(", ", counts)));
    List<NodeView> nodes = List.copyOf(outcome.cluster().nodes());
    if (nodes.isEmpty()) {
      return;
    }
    List<List<String>> rows = new ArrayList<>();
    rows.add(List.of("node", "cpu", "memory", "gpu", "pods", ""));
    if (nodes.size() <= MAX_NODE_ROWS) {
      nodes.forEach(node -> rows.add(usage(node.name(), List.of(node), notes(node))));
    } else {
      rows.add(usage("all " + nodes.size(), nodes, ""));
    }
    out.println();
    table(0, rows);
  }

  private static List<String> usage(String name, List<NodeView> nodes, String notes) {
    List<String> row = new ArrayList<>(List.of(name));
    for (Resource resource : SHOWN) {
      double unit = resource.equals(Resource.MEMORY) ? 1 << 30 : 1000;
      double used = nodes.stream().mapToDouble(node -> used(node, resource) / unit).sum();
      double size = nodes.stream().mapToDouble(node -> node.allocatable(resource) / unit).sum();
      boolean unlimited =
          !resource.equals(Resource.GPU) && nodes.stream().anyMatch(n -> n.node().unlimited());
      String suffix = resource.equals(Resource.MEMORY) ? "Gi" : "";
      String amounts = decimal(used) + (unlimited ? "" : "/" + decimal(size)) + suffix;
      row.add(used == 0 && (unlimited || size == 0) ? "-" : amounts);
    }
    row.add(String.valueOf(nodes.stream().mapToInt(node -> holding(node).size()).sum()));
    row.add(notes);
    return row;
  }

  private static List<Placement> holding(NodeView node) {
    return JsonViews.holding(node.placements());
  }

  /** A node's own figure also counts reserved room, which may lie over pods that still run. */
  private static double used(NodeView node, Resource resource) {
    List<Placement> pods = holding(node);
    if (pods.size() == node.placements().size()) {
      return (double) node.used(resource);
    }
    boolean cards = resource.equals(Resource.GPU);
    return pods.stream()
        .mapToDouble(
            held -> (double) (cards ? held.gpuCost() : held.pod().requests().get(resource)))
        .sum();
  }

  private static String notes(NodeView view) {
    Node node = view.node();
    List<String> notes = new ArrayList<>();
    if (!node.ready()) {
      notes.add("failed");
    }
    if (node.cordoned()) {
      notes.add("cordoned");
    }
    List<Integer> failed =
        node.gpus().stream().filter(gpu -> !gpu.healthy()).map(Gpu::index).toList();
    if (!failed.isEmpty()) {
      notes.add(cards(GpuSet.copyOf(failed)) + " failed");
    }
    List<String> reserved =
        JsonViews.reserved(view.placements()).stream().map(held -> held.pod().name()).toList();
    if (!reserved.isEmpty()) {
      notes.add("reserved for " + few(reserved));
    }
    return String.join(", ", notes);
  }

  private static String decimal(double value) {
    return JsonViews.number(value, 2).toPlainString();
  }

  private void table(int indent, List<List<String>> rows) {
    int[] widths = new int[rows.get(0).size()];
    for (List<String> row : rows) {
      Arrays.setAll(widths, column -> Math.max(widths[column], row.get(column).length()));
    }
    for (List<String> row : rows) {
      StringBuilder text = new StringBuilder();
      for (int column = 0; column < widths.length; column++) {
        text.append(row.get(column))
            .append(" ".repeat(widths[column] - row.get(column).length() + 2));
      }
      line(indent, text.toString().stripTrailing());
    }
  }

  /** Labels and models come from the file, and must not steer the terminal. */
  private void line(int indent, String text) {
    out.println(" ".repeat(indent) + CharMatcher.javaIsoControl().replaceFrom(text, ' '));
  }
}
