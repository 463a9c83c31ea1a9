package dev.berth.testkit.internal.contract;

import dev.berth.core.Scheduler;
import dev.berth.core.model.Node;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Resource;
import dev.berth.core.plugin.ClusterView;
import dev.berth.core.plugin.Plugin;
import dev.berth.core.plugin.Reads;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.Supplier;

/**
 * Puts one plugin through one case. A {@link Recorder} sees what it reads when asked about a node.
 * Its key promises that certain changes to the pod and the cluster leave the answers alone, so each
 * such change is made, and the answers are compared.
 */
final class ContractCheck {
  private static final Pod PLAIN = Pod.builder("plain").build();

  /** Has unusual values in the fields that hosts set, which the user's own pods may not vary. */
  private static final Pod ODD =
      Pod.builder("odd")
          .namespace("other")
          .kind(Pod.Kind.SERVICE)
          .priority(1000)
          .assumedRequest(Resource.CPU, 3000)
          .assumedRequest(Resource.MEMORY, 5L << 30)
          .build();

  private final Supplier<? extends Plugin> factory;
  private final ContractCase testCase;
  private final Coverage coverage;
  private final Plugin plugin;
  private final Scheduler scheduler;
  private final ClusterView cluster;
  private final Map<Pod, List<NodeProbe>> probes = new HashMap<>();
  private final Map<ContractCase, ClusterView> views = new HashMap<>();
  private int submitted;

  private ContractCheck(
      Supplier<? extends Plugin> factory, ContractCase testCase, Coverage coverage) {
    this.factory = factory;
    this.testCase = testCase;
    this.coverage = coverage;
    plugin = factory.get();
    scheduler = testCase.scheduler();
    cluster = scheduler.snapshot();
  }

  static Optional<ContractViolation> of(
      Supplier<? extends Plugin> factory, ContractCase testCase, Coverage coverage) {
    try {
      new ContractCheck(factory, testCase, coverage).run();
      return Optional.empty();
    } catch (ContractViolation violation) {
      return Optional.of(violation);
    }
  }

  private void run() {
    testCase.pods().forEach(this::checkPod);
    if (learn()) {
      testCase.pods().forEach(this::checkPod);
    }
    testCase.pods().forEach(this::checkAgainstFresh);
  }

  /** Returns whether the plugin said that it has changed. */
  private boolean learn() {
    boolean learned = false;
    List<PluginAnswers> before = testCase.pods().stream().map(this::ask).toList();
    while (submitted < testCase.submissions()) {
      boolean changed = submit(plugin, submitted++);
      List<PluginAnswers> after = testCase.pods().stream().map(this::ask).toList();
      for (int i = 0; i < after.size() && !changed; i++) {
        expectSame(
            ContractViolation.Rule.SILENT_LEARNING,
            testCase.pods().get(i),
            before.get(i),
            after.get(i),
            () -> "after the last onSubmit");
      }
      learned |= changed;
      before = after;
    }
    return learned;
  }

  private boolean submit(Plugin learner, int number) {
    Pod pod = testCase.pods().get(number % testCase.pods().size());
    try {
      return learner.onSubmit(
          number < testCase.pods().size() ? pod : pod.withName(pod.name() + "." + number), cluster);
    } catch (RuntimeException e) {
      throw new ContractViolation(
          ContractViolation.Rule.THROWS, "For " + pod.name() + ", onSubmit fails with " + e, e);
    }
  }

  private void checkPod(Pod pod) {
    PluginAnswers answers = ask(pod);
    List<NodeProbe> backwards = new ArrayList<>(probes(pod));
    Collections.reverse(backwards);
    Pod copy = Gangs.joined(pod.toBuilder().build(), pod.gang());
    PluginAnswers again = PluginAnswers.of(plugin, copy, cluster, backwards);
    expectSame(ContractViolation.Rule.PURITY, pod, answers, again, () -> "when asked again");
    coverage.add(pod, cluster, answers);
    if (answers.key() == null) {
      return;
    }
    if (!answers.sharesKeyWith(again)) {
      throw new ContractViolation(
          ContractViolation.Rule.KEY_EQUALS,
          "Prepared twice for %s, it gives two keys, of %s"
              .formatted(pod.name(), answers.key().getClass().getTypeName()));
    }
    varyPod(pod, answers);
    varyOtherNodes(pod, answers);
    if (answers.reads() == Reads.NODE_SPEC) {
      varyUsage(pod, answers);
    }
  }

  private void varyPod(Pod pod, PluginAnswers answers) {
    PluginAnswers renamed = PluginAnswers.of(plugin, pod.withName("another"), cluster, probes(pod));
    if (renamed.key() != null && !answers.sharesKeyWith(renamed)) {
      throw new ContractViolation(
          ContractViolation.Rule.KEY_NAME,
          "The key for " + pod.name() + " changes with its name alone");
    }
    expectCached(
        ContractViolation.Rule.KEY_MISSES_POD,
        pod,
        answers,
        renamed,
        () -> "when its name differs");
    List<Pod> donors = new ArrayList<>(testCase.pods());
    donors.addAll(List.of(PLAIN, ODD));
    Traits.variants(pod, donors)
        .forEach((variant, aspect) -> expectCachedFor(variant, aspect, pod, answers));
    Gangs.variants(pod, donors).forEach(variant -> expectCachedFor(variant, "gang", pod, answers));
  }

  private void expectCachedFor(Pod variant, String aspect, Pod pod, PluginAnswers answers) {
    expectCached(
        ContractViolation.Rule.KEY_MISSES_POD,
        pod,
        answers,
        ask(variant),
        () -> "when its %s differs: %s".formatted(aspect, Traits.describe(variant)));
  }

  private void varyOtherNodes(Pod pod, PluginAnswers answers) {
    ContractViolation.Rule rule = ContractViolation.Rule.KEY_MISSES_CLUSTER;
    for (Node node : testCase.nodes()) {
      String name = node.name();
      Predicate<String> others = other -> !other.equals(name);
      expectCached(
          rule,
          pod,
          answers,
          ask(pod, testCase.keepingNodes(others), others),
          () -> "without " + name);
      expectCached(
          rule,
          pod,
          answers,
          ask(pod, testCase.keepingNodes(name::equals), name::equals),
          () -> "without the other nodes");
    }
    for (ContractCase.Running gone : testCase.running()) {
      PluginAnswers other =
          ask(
              pod,
              testCase.keepingRunning(each -> !each.equals(gone)),
              name -> !name.equals(gone.node()));
      expectCached(rule, pod, answers, other, () -> "without " + gone.pod().name());
    }
  }

  private void varyUsage(Pod pod, PluginAnswers answers) {
    for (NodeProbe probe : probes(pod)) {
      String node = probe.node();
      PluginAnswers emptied =
          ask(pod, testCase.keepingRunning(each -> !each.node().equals(node)), node::equals);
      expectCached(
          ContractViolation.Rule.READS_USAGE,
          pod,
          answers,
          emptied,
          () -> "when that node is empty");
    }
  }

  /** A second instance with the same submissions, never asked before, must answer alike. */
  @SuppressWarnings("ReferenceEquality") // A plugin without state may be a shared instance.
  private void checkAgainstFresh(Pod pod) {
    Plugin fresh = factory.get();
    for (int number = 0; number < submitted && fresh != plugin; number++) {
      submit(fresh, number);
    }
    Optional<String> difference =
        PluginAnswers.of(fresh, pod, cluster, probes(pod)).difference(ask(pod));
    if (difference.isPresent()) {
      throw new ContractViolation(
          ContractViolation.Rule.PURITY,
          "For %s %s in another instance, which has been asked before"
              .formatted(pod.name(), difference.get()));
    }
  }

  private void expectCached(
      ContractViolation.Rule rule,
      Pod pod,
      PluginAnswers answers,
      PluginAnswers other,
      Supplier<String> change) {
    if (answers.sharesKeyWith(other)) {
      expectSame(
          rule,
          pod,
          answers,
          other,
          () ->
              change.get()
                  + ". The key is \""
                  + answers.key()
                  + "\" both times"
                  + suspects(rule, answers));
    }
  }

  private static String suspects(ContractViolation.Rule rule, PluginAnswers answers) {
    Set<String> read = answers.recorder().readInPrepare();
    return rule == ContractViolation.Rule.KEY_MISSES_POD || read.isEmpty()
        ? ""
        : ".\nIt declares Reads.%s, and prepare calls %s"
            .formatted(answers.reads(), String.join(", ", read));
  }

  private void expectSame(
      ContractViolation.Rule rule,
      Pod pod,
      PluginAnswers answers,
      PluginAnswers other,
      Supplier<String> change) {
    Optional<String> difference = answers.difference(other);
    if (difference.isPresent()) {
      // Rule out impurity first, or it would be reported as a fault of the key.
      if (rule != ContractViolation.Rule.PURITY) {
        checkAgainstFresh(pod);
      }
      throw new ContractViolation(
          rule, "For %s %s %s".formatted(pod.name(), difference.get(), change.get()));
    }
  }

  private PluginAnswers ask(Pod pod) {
    return PluginAnswers.of(plugin, pod, cluster, probes(pod));
  }

  /** Asks about some nodes of a case with fewer nodes or pods, where the probes still fit. */
  private PluginAnswers ask(Pod pod, ContractCase less, Predicate<String> about) {
    ClusterView view = views.computeIfAbsent(less, each -> each.scheduler().snapshot());
    return PluginAnswers.of(
        plugin, pod, view, probes(pod).stream().filter(each -> about.test(each.node())).toList());
  }

  private List<NodeProbe> probes(Pod pod) {
    return probes.computeIfAbsent(pod, each -> NodeProbe.all(scheduler, each));
  }
}
