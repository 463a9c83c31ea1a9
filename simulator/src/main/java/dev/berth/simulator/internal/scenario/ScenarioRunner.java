package dev.berth.simulator.internal.scenario;

import dev.berth.core.decision.NodeVerdict;
import dev.berth.core.model.Gpu;
import dev.berth.core.model.GpuSet;
import dev.berth.core.model.Node;
import dev.berth.formats.InputException;
import dev.berth.formats.internal.scenario.Place;
import dev.berth.formats.internal.scenario.Scenario;
import dev.berth.formats.internal.scenario.Step;
import dev.berth.gang.model.Action;
import dev.berth.gang.model.DryRun;
import dev.berth.gang.model.EvictionReason;
import dev.berth.gang.model.Gang;
import dev.berth.gang.model.Member;
import dev.berth.queue.NodeProposal;
import dev.berth.topology.Audit;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Checks each step of a scenario against the cluster as it then is, and records what it does. */
public final class ScenarioRunner {
  private static final int MAX_VERDICTS = 250_000;
  private static final int MAX_LISTED = 5_000_000;

  private final Journal journal;
  private final ScenarioHost host;
  private final boolean explain;

  /** The label keys of all the scenario's nodes, those that come later too. */
  private final Set<String> labels = new HashSet<>();

  /** Null before the first step. */
  private @Nullable Set<String> warned;

  private int verdictsKept;
  private long listed;

  private ScenarioRunner(Scenario scenario, boolean explain) {
    this.explain = explain;
    journal = new Journal(scenario.steps().size());
    host = new ScenarioHost(scenario.policy(), scenario.nodes(), journal);
    scenario.nodes().forEach(node -> labels.addAll(node.labels().keySet()));
    for (Step step : scenario.steps()) {
      if (step.action() instanceof Step.AddNodes add) {
        add.nodes().forEach(node -> labels.addAll(node.labels().keySet()));
      }
    }
  }

  /**
   * Runs every step. Equal scenarios give equal outcomes.
   *
   * @param explain whether to keep each node's verdict for every submit and ask
   * @throws InputException if a step names something unknown, or a name that is taken
   */
  public static Outcome run(Scenario scenario, boolean explain) {
    ScenarioRunner runner = new ScenarioRunner(scenario, explain);
    List<Audit.Finding> findings = runner.changes().raised();
    List<StepResult> steps = new ArrayList<>();
    scenario.steps().forEach(step -> steps.add(runner.counted(runner.warned(runner.run(step)))));
    return new Outcome(
        findings, List.copyOf(steps), runner.journal.jobs(), runner.host.dispatcher().snapshot());
  }

  private StepResult run(Step step) {
    Step.Action action = step.action();
    if (action instanceof Step.Ask ask) {
      return ask(step, checked(ask.job(), step.place()));
    }
    if (action instanceof Step.Audit) {
      return new StepResult(step, Changes.NONE, new StepResult.Audited(host.dispatcher().audit()));
    }
    if (action instanceof Step.Defragment) {
      return new StepResult(
          step, Changes.NONE, new StepResult.Advised(host.dispatcher().defragment()));
    }
    if (action instanceof Step.Demand demand) {
      Optional<NodeProposal> proposal =
          Optional.of(demand.templates())
              .filter(list -> !list.isEmpty())
              .map(list -> step.place().checked(() -> host.queues().propose(list)));
      return new StepResult(
          step, Changes.NONE, new StepResult.Demanded(host.queues().demand(), proposal));
    }
    StepResult.Answer answer = new StepResult.None();
    if (explain && action instanceof Step.Submit submit) {
      Gang job = checked(submit.job(), step.place());
      answer = new StepResult.Rated(verdicts(job, step.place()), List.of());
    }
    apply(action, step.place());
    host.settle();
    return new StepResult(step, changes(), answer);
  }

  private Changes changes() {
    return journal.take(host.dispatcher(), host.nodes().names().size(), host.statesTimes());
  }

  private void apply(Step.Action action, Place place) {
    if (action instanceof Step.Submit submit) {
      host.submit(checked(submit.job(), place));
    } else if (action instanceof Step.Bind bind) {
      checkCards(bind, node(bind.node(), place), place);
      unused(bind.job(), place);
      host.bind(bind);
    } else if (action instanceof Step.Finish finish) {
      finish(finish.name(), place);
    } else if (action instanceof Step.FailPod fail) {
      failPod(fail.pod(), place);
    } else if (action instanceof Step.Checkpoint checkpoint) {
      checkpoint(checkpoint.job(), place);
    } else if (action instanceof Step.AddNodes add) {
      add.nodes().forEach(node -> host.addNode(unstated(node, place)));
    } else if (action instanceof Step.RemoveNode remove) {
      host.removeNode(node(remove.node(), place).name());
    } else if (action instanceof Step.ChangeNode change) {
      host.changeNode(place.checked(() -> change.change().apply(node(change.node(), place))));
    } else if (action instanceof Step.PutBudget put) {
      host.putBudget(put.budget());
    } else if (action instanceof Step.RemoveBudget remove) {
      if (!host.budgetNames().contains(remove.name())) {
        throw place.unknown("budget", remove.name(), host.budgetNames());
      }
      host.removeBudget(remove.name());
    } else if (action instanceof Step.Maintain window) {
      window.nodes().forEach(node -> node(node, place));
      var unused =
          place.checked(() -> host.putMaintenance(window.nodes(), window.after(), window.length()));
    } else if (action instanceof Step.Advance advance) {
      host.advance(advance.time());
    } else if (action instanceof Step.SetPolicy set) {
      host.setPolicy(set.policy());
    } else if (action instanceof Step.Restart) {
      host.restart();
    } else {
      throw new AssertionError(action);
    }
  }

  private StepResult ask(Step step, Gang job) {
    DryRun plan = host.dispatcher().dryRun(job);
    List<String> victims = new ArrayList<>();
    List<String> moved = new ArrayList<>();
    for (Action.Evict eviction : plan.evictions()) {
      List<String> names = eviction.reason() == EvictionReason.MOVE ? moved : victims;
      eviction.placements().forEach(held -> names.add(held.pod().name()));
    }
    JobStatus status = JobStatus.of(plan.status());
    if (!plan.evictions().isEmpty() && !host.evictsSlowly()) {
      status = status.started();
    }
    status = status.waits() ? status.with(host.dispatcher().estimate(job)) : status;
    boolean rated = explain || job.members().size() == 1;
    return new StepResult(
        step,
        new Changes(List.of(status), victims, moved, List.of(), List.of()),
        new StepResult.Rated(rated ? verdicts(job, step.place()) : List.of(), plan.demoted()));
  }

  private List<NodeVerdict> verdicts(Gang job, Place place) {
    List<NodeVerdict> verdicts = host.dispatcher().verdicts(job);
    verdictsKept += verdicts.size();
    if (verdictsKept > MAX_VERDICTS) {
      throw place.error(
          "asks and explained submits have rated more than "
              + MAX_VERDICTS
              + " nodes in all; use fewer of them");
    }
    return verdicts;
  }

  private StepResult warned(StepResult result) {
    Step.Action action = result.step().action();
    if (warned != null
        && !(action instanceof Step.SetPolicy
            || action instanceof Step.AddNodes
            || action instanceof Step.RemoveNode)) {
      return result;
    }
    warned = warned == null ? new HashSet<>() : warned;
    return new StepResult(
        result.step(),
        result.changes(),
        result.answer(),
        host.queues().warnings().stream().filter(warned::add).toList());
  }

  private StepResult counted(StepResult result) {
    for (JobStatus job : result.changes().jobs()) {
      listed += job.pods().size() + job.reserved().size() + job.waiting().size();
    }
    if (listed > MAX_LISTED) {
      throw result
          .step()
          .place()
          .error("the results list more than " + MAX_LISTED + " pods; use fewer steps or pods");
    }
    return result;
  }

  private void finish(String name, Place place) {
    Optional<ScenarioJob> job = host.job(name);
    Optional<ScenarioJob> owner = host.jobOfPod(name);
    if (job.isPresent() && (owner.isEmpty() || !job.get().members.isEmpty())) {
      host.finishJob(job.get());
    } else {
      host.finishPod(
          current(owner.orElseThrow(() -> place.unknown("job or pod", name, host.jobNames()))),
          name);
    }
  }

  /** A job's name can be used again, by one with fewer pods. */
  private ScenarioJob current(ScenarioJob job) {
    return host.job(job.name()).orElse(job);
  }

  private void failPod(String pod, Place place) {
    ScenarioJob job =
        host.jobOfPod(pod)
            .orElseThrow(
                () -> place.error("unknown pod \"" + pod + "\"; name one such as <job>-0"));
    if (!job.members.contains(pod) || job.leaving.contains(pod)) {
      throw place.error("pod \"" + pod + "\" has ended or been evicted; name one that has not");
    }
    host.failPod(job, pod);
  }

  private void checkpoint(String name, Place place) {
    ScenarioJob job = host.job(name).orElseThrow(() -> place.unknown("job", name, host.jobNames()));
    if (job.isOver()) {
      throw place.error("job \"" + name + "\" has ended or been evicted; name one that has not");
    }
    host.checkpoint(job);
  }

  private Gang checked(Gang job, Place place) {
    job.within().ifPresent(level -> checkLevel("within", level, place));
    job.near().ifPresent(level -> checkLevel("near", level, place));
    job.exclusive().ifPresent(level -> checkLevel("exclusive", level, place));
    for (Member member : job.members()) {
      member.within().ifPresent(level -> checkLevel("within", level, place));
      member.near().ifPresent(level -> checkLevel("near", level, place));
      member.segments().forEach(segment -> checkLevel("segments", segment.level(), place));
    }
    return unused(job, place);
  }

  private void checkLevel(String key, String level, Place place) {
    if (!labels.contains(level)) {
      place.refuseTypo(key, "level", level, host.levels());
    }
  }

  private Gang unused(Gang job, Place place) {
    if (host.job(job.name()).filter(known -> !known.members.isEmpty()).isPresent()) {
      throw place.error(
          "duplicate job \"" + job.name() + "\"; finish it first, or use another name");
    }
    return job;
  }

  private Node node(String name, Place place) {
    return host.nodes()
        .get(name)
        .orElseThrow(() -> place.unknown("node", name, host.nodes().names()));
  }

  private Node unstated(Node node, Place place) {
    if (host.nodes().isStated(node.name())) {
      throw place.error(
          "duplicate node \"" + node.name() + "\"; remove it first, or use another name");
    }
    return node;
  }

  private static void checkCards(Step.Bind bind, Node node, Place place) {
    List<Integer> cards = node.gpus().stream().map(Gpu::index).toList();
    for (GpuSet listed : bind.gpusByClaim()) {
      for (int index : listed.toList()) {
        if (!cards.contains(index)) {
          throw place.error(
              "node \"%s\" has no gpu %s; its cards are %s".formatted(node.name(), index, cards));
        }
      }
    }
  }
}
