package dev.berth.testkit;

import static java.util.Objects.requireNonNull;

import dev.berth.core.model.Node;
import dev.berth.core.model.Placement;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Selector;
import dev.berth.gang.Dispatcher;
import dev.berth.gang.model.DisruptionBudget;
import dev.berth.gang.model.Gang;
import dev.berth.gang.model.Member;
import dev.berth.queue.Queue;
import dev.berth.testkit.SharingBruteForce.Job;
import dev.berth.testkit.SharingBruteForce.Limits;
import dev.berth.testkit.SharingBruteForce.Machine;
import dev.berth.testkit.SharingBruteForce.Resident;
import dev.berth.testkit.internal.host.HostedGang;
import dev.berth.topology.CellConfig;
import dev.berth.topology.PhysicalCell;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** One random, busy cluster, both in a host and in the terms of {@link SharingBruteForce}. */
final class SharedCluster {
  private static final List<String> LEAVES = List.of("p.a", "p.b", "q", "r");
  private static final List<String> RESOURCES = List.of("gpu", "cpu");

  private static final int BUDGETS = 2;

  /** How large a cluster is. Up to 8 possible victims, the dispatcher has a search of its own. */
  enum Size {
    SMALL(2, 2, 2, 8),
    MEDIUM(4, 3, 4, 17),
    LARGE(7, 5, 6, 40);

    final int nodes;
    final int cards;
    final int askers;
    final int victims;

    /**
     * The least nodes and cards on each, and the most members of the asker and possible victims.
     */
    Size(int nodes, int cards, int askers, int victims) {
      this.nodes = nodes;
      this.cards = cards;
      this.askers = askers;
      this.victims = victims;
    }
  }

  final Host host;
  final SharingBruteForce oracle;
  private final Random random;
  private final Size size;
  private final Map<String, Limits> queues = new TreeMap<>();
  private final Map<String, Integer> quotas = new TreeMap<>();

  SharedCluster(long seed, Size size, boolean withTenants) {
    this.size = size;
    random = new Random(seed);
    List<Machine> machines = new ArrayList<>();
    int count = size.nodes + random.nextInt(2);
    for (int i = 0; i < count; i++) {
      boolean inCells = withTenants && (i < 2 || random.nextBoolean());
      machines.add(
          new Machine(
              List.of(
                  inCells ? 3 : size.cards + random.nextInt(3), 3 * size.cards + random.nextInt(4)),
              inCells));
    }
    drawQueues();
    host = Host.of(Dispatcher::builder, withTenants ? cells(machines) : CellConfig.none(), tree());
    for (int i = 0; i < count; i++) {
      List<Integer> amounts = machines.get(i).size();
      host.putNode(
          Node.builder(String.valueOf(i))
              .gpus(amounts.get(0), "A100")
              .cpu(amounts.get(1).toString())
              .build());
    }
    List<Integer> budgets = new ArrayList<>();
    for (int i = 0; i < BUDGETS && !withTenants; i++) {
      budgets.add(random.nextInt(4));
    }
    oracle = new SharingBruteForce(machines, queues, quotas, budgets, fill(), asker());
  }

  /** Gives the dispatcher the oracle's present queues and budgets, and submits the asker. */
  String ask() {
    host.updateQueues(tree());
    for (int i = 0; i < oracle.budgets().size(); i++) {
      host.dispatcher()
          .putBudget(
              DisruptionBudget.of(
                  "b" + i, "default", Selector.of("b" + i, "x"), oracle.budgets().get(i)));
    }
    return host.submit(gangOf(oracle.asker()).build());
  }

  private List<Queue> tree() {
    Queue parent = queue("p").child(queue("p.a").build()).child(queue("p.b").build()).build();
    return List.of(parent, queue("q").build(), queue("r").build());
  }

  /** The queues that have a guarantee all list the same resources. */
  private void drawQueues() {
    int listed = 1 + random.nextInt(3);
    for (String name : List.of("p", "p.a", "p.b", "q", "r")) {
      boolean guaranteed = random.nextInt(4) < (name.equals("p") ? 1 : 3);
      int cards =
          guaranteed && (listed & 1) != 0
              ? random.nextInt(name.equals("p.a") ? 3 * size.nodes : 6)
              : -1;
      int cpus =
          guaranteed && (listed & 2) != 0
              ? random.nextInt(name.equals("p.a") ? 6 * size.nodes : 12)
              : -1;
      int max =
          size != Size.LARGE && random.nextInt(4) == 0
              ? Math.max(2, cards) + random.nextInt(3)
              : -1;
      queues.put(name, new Limits(List.of(cards, cpus), List.of(max, -1)));
    }
  }

  private Queue.Builder queue(String name) {
    Queue.Builder queue = Queue.builder(name.substring(name.indexOf('.') + 1));
    Limits limits = queues.get(name);
    for (int r = 0; r < RESOURCES.size(); r++) {
      if (limits.guaranteed().get(r) >= 0) {
        queue.guaranteed(RESOURCES.get(r), limits.guaranteed().get(r).toString());
      }
      if (limits.max().get(r) >= 0) {
        queue.max(RESOURCES.get(r), limits.max().get(r).toString());
      }
    }
    return queue;
  }

  private CellConfig cells(List<Machine> machines) {
    CellConfig.Builder cells = CellConfig.builder().nodeType("NODE", "A100", 3);
    int count = (int) machines.stream().filter(Machine::inCells).count();
    for (int i = 0; i < count; i++) {
      cells.cell(PhysicalCell.ofType("NODE").withAddress(String.valueOf(i)));
    }
    quotas.putAll(Map.of("red", 1 + random.nextInt(count - 1), "blue", 1));
    quotas.forEach((tenant, nodes) -> cells.quota(tenant, "NODE", nodes));
    return cells.build();
  }

  /** Starts what fits of some gangs, minutes or hours apart, and drops the rest. */
  private List<Resident> fill() {
    Map<Placement, Job> pods = new LinkedHashMap<>();
    Map<Job, String> names = new LinkedHashMap<>();
    Map<Job, Instant> saved = new HashMap<>();
    int possibleVictims = 0;
    for (int i = 0; i < 4 + size.victims && possibleVictims + 3 <= size.victims; i++) {
      int members = random.nextInt(3) == 0 ? 2 : 1 + random.nextInt(size == Size.SMALL ? 2 : 1);
      Job job =
          job(
              "job" + i,
              members,
              random.nextBoolean() ? 1 : members,
              SoakEvents.pick(LEAVES, random));
      HostedGang gang = host.hosted(host.submit(gangOf(job).preempts(false).build()));
      List<Placement> placed = host.dispatch().trace.heldAfter(gang.current());
      placed.forEach(pod -> pods.put(pod, job));
      List.copyOf(gang.pods()).stream()
          .filter(pod -> !pod.isLive())
          .forEach(pod -> host.end(pod, false));
      possibleVictims +=
          placed.size() > job.minimum() ? 1 + placed.size() : Math.min(1, placed.size());
      saved.put(job, host.now());
      host.pass(Duration.ofSeconds(random.nextInt(random.nextBoolean() ? 600 : 20_000)));
      names.put(job, gang.terms.name());
      Job saver = SoakEvents.pick(List.copyOf(names.keySet()), random);
      if (random.nextBoolean()
          && host.dispatcher().checkpointed(requireNonNull(names.get(saver)), host.now())) {
        saved.put(saver, host.now());
      }
    }
    List<Resident> residents = new ArrayList<>();
    pods.forEach(
        (pod, job) ->
            residents.add(
                new Resident(
                    pod.pod().name(),
                    job,
                    Integer.parseInt(pod.node()),
                    Duration.between(requireNonNull(saved.get(job)), host.now()).toSeconds())));
    return residents;
  }

  private Job asker() {
    int members = 1 + random.nextInt(size.askers);
    return job(
        "asker",
        members,
        members,
        random.nextBoolean() ? LEAVES.get(0) : SoakEvents.pick(LEAVES, random));
  }

  private Job job(String name, int members, int minimum, String queue) {
    String tenant =
        quotas.isEmpty() ? "" : SoakEvents.pick(List.of("red", "red", "blue", ""), random);
    int cards =
        SoakEvents.pick(quotas.isEmpty() ? List.of(0, 1, 1, 1, 2, 2) : List.of(1, 1, 2), random);
    return new Job(
        name,
        members,
        minimum,
        List.of(cards, 1 + random.nextInt(4)),
        queue,
        tenant,
        random.nextInt(4) - 1,
        random.nextInt(8) > 0,
        IntStream.range(0, BUDGETS)
            .filter(unused -> random.nextInt(3) == 0)
            .boxed()
            .collect(Collectors.toSet()));
  }

  private static Gang.Builder gangOf(Job job) {
    Pod.Builder pod = Pod.builder("pod").gpus(job.each().get(0)).cpu(job.each().get(1).toString());
    job.budgets().forEach(budget -> pod.label("b" + budget, "x"));
    Gang.Builder gang =
        Gang.builder(job.name())
            .members(job.members(), Member.of(pod.build()).withEvictable(job.evictable()))
            .minMember(job.minimum())
            .queue(job.queue())
            .priority(job.priority())
            .anyChain(true);
    return job.tenant().isEmpty() ? gang : gang.tenant(job.tenant());
  }
}
