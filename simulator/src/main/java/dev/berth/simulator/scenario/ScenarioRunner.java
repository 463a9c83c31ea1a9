package dev.berth.simulator.scenario;

import dev.berth.core.decision.Explanation;
import dev.berth.core.decision.NodeVerdict;
import dev.berth.core.model.Gpu;
import dev.berth.core.model.GpuSet;
import dev.berth.core.model.Node;
import dev.berth.formats.InputException;
import dev.berth.formats.scenario.Job;
import dev.berth.formats.scenario.Place;
import dev.berth.formats.scenario.Scenario;
import dev.berth.formats.scenario.Step;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Checks each step of a scenario against the cluster as it then is, and records what it does. */
public final class ScenarioRunner {
  private static final int MAX_VERDICTS = 250_000;

  private final Driver driver;
  private final boolean explain;
  private int verdictsKept;

  private ScenarioRunner(Scenario scenario, boolean explain) {
    this.explain = explain;
    driver = new Driver(scenario.policy());
    driver.putNodes(scenario.nodes());
  }

  /**
   * Runs every step. Equal scenarios give equal outcomes.
   *
   * @param explain whether to keep each node's verdict for every submit, as for every ask
   * @throws InputException if a step names something unknown, or a name that is taken
   */
  public static Outcome run(Scenario scenario, boolean explain) {
    ScenarioRunner runner = new ScenarioRunner(scenario, explain);
    List<StepResult> steps = new ArrayList<>();
    scenario.steps().forEach(step -> steps.add(runner.run(step)));
    Driver driver = runner.driver;
    return new Outcome(
        List.copyOf(steps),
        driver.jobNames().stream().map(driver::job).flatMap(Optional::stream).toList(),
        driver.cluster());
  }

  private StepResult run(Step step) {
    Place place = step.place();
    Step.Action action = step.action();
    List<String> evicted = List.of();
    List<NodeVerdict> verdicts = List.of();
    if (action instanceof Step.Ask ask) {
      if (driver.job(ask.job().name()).filter(job -> !job.pods().isEmpty()).isPresent()) {
        throw place.error("job \"" + ask.job().name() + "\" is running; ask under another name");
      }
      Explanation answer = explain(ask.job(), place);
      return new StepResult(
          step,
          List.of(JobStatus.of(ask.job().name(), answer.decision())),
          evicted,
          answer.nodes());
    } else if (action instanceof Step.Submit submit) {
      Job job = unused(submit.job(), place);
      verdicts = explain ? explain(job, place).nodes() : verdicts;
      driver.submit(job);
    } else if (action instanceof Step.Bind bind) {
      checkCards(bind, node(bind.node(), place), place);
      driver.bind(unused(bind.job(), place), bind.node(), bind.gpusByClaim());
    } else if (action instanceof Step.Finish finish) {
      driver.finish(jobOrPod(finish.name(), place).name());
    } else if (action instanceof Step.AddNodes add) {
      add.nodes().forEach(node -> checkNew(node, place));
      driver.putNodes(add.nodes());
    } else if (action instanceof Step.RemoveNode remove) {
      evicted = driver.removeNode(node(remove.node(), place).name());
    } else if (action instanceof Step.ChangeNode change) {
      driver.putNodes(List.of(changed(change, place)));
    } else if (action instanceof Step.SetPolicy set) {
      driver.setPolicy(set.policy());
    } else if (action instanceof Step.Restart) {
      driver.restart();
    } else {
      throw new AssertionError(action);
    }
    return new StepResult(step, driver.takeChanged(), evicted, verdicts);
  }

  private Explanation explain(Job job, Place place) {
    Explanation explanation = driver.explain(job);
    verdictsKept += explanation.nodes().size();
    if (verdictsKept > MAX_VERDICTS) {
      throw place.error(
          "asks and explained submits have rated more than "
              + MAX_VERDICTS
              + " nodes in all; use fewer of them");
    }
    return explanation;
  }

  private Job unused(Job job, Place place) {
    JobStatus.State state =
        driver.job(job.name()).map(JobStatus::state).orElse(JobStatus.State.FINISHED);
    if (state == JobStatus.State.RUNNING || state == JobStatus.State.WAITING) {
      throw place.error(
          "duplicate job \"" + job.name() + "\"; finish it first, or use another name");
    }
    return job;
  }

  private JobStatus jobOrPod(String name, Place place) {
    return driver
        .job(name)
        .or(() -> driver.jobOfPod(name))
        .orElseThrow(() -> place.unknown("job or pod", name, driver.jobNames()));
  }

  private Node node(String name, Place place) {
    Node node = driver.nodes().get(name);
    if (node == null) {
      throw place.unknown("node", name, driver.nodes().keySet());
    }
    return node;
  }

  private void checkNew(Node node, Place place) {
    if (driver.nodes().containsKey(node.name())) {
      throw place.error(
          "duplicate node \"" + node.name() + "\"; remove it first, or use another name");
    }
  }

  private Node changed(Step.ChangeNode change, Place place) {
    try {
      return change.change().apply(node(change.node(), place));
    } catch (IllegalArgumentException e) {
      throw place.error(String.valueOf(e.getMessage()));
    }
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
