package dev.berth.testkit;

import dev.berth.core.model.Node;
import dev.berth.core.model.Placement;
import dev.berth.core.model.Pod;
import dev.berth.gang.Dispatcher;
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
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;

/** One random, busy cluster, both in a host and in the terms of {@link SharingBruteForce}. */
final class SmallSharedCluster {
  private static final List<String> LEAVES = List.of("p.a", "p.b", "q");
  private static final List<String> RESOURCES = List.of("gpu", "cpu");

  /** Up to this many possible victims, the dispatcher promises to try every set. */
  private static final int EXACT_UP_TO = 8;

  final Host host;
  final SharingBruteForce oracle;
  private final Random random;
  private final Map<String, Limits> queues = new TreeMap<>();
  private final Map<String, Integer> quotas = new TreeMap<>();

  SmallSharedCluster(long seed, boolean withTenants) {
    random = new Random(seed);
    List<Machine> machines = new ArrayList<>();
    int count = 2 + random.nextInt(2);
    for (int i = 0; i < count; i++) {
      boolean inCells = withTenants && (i < 2 || random.nextBoolean());
      machines.add(
          new Machine(
              List.of(inCells ? 3 : 2 + random.nextInt(3), 6 + random.nextInt(4)), inCells));
    }
    drawQueues();
    Queue parent = queue("p").child(queue("p.a").build()).child(queue("p.b").build()).build();
    host =
        Host.of(
            Dispatcher::builder,
            withTenants ? cells(machines) : CellConfig.none(),
            List.of(parent, queue("q").build()));
    for (int i = 0; i < count; i++) {
      List<Integer> size = machines.get(i).size();
      host.putNode(
          Node.builder(String.valueOf(i))
              .gpus(size.get(0), "A100")
              .cpu(size.get(1).toString())
              .build());
    }
    oracle = new SharingBruteForce(machines, queues, quotas, fill(), job("asker", false));
  }

  /** The queues that have a guarantee all list the same resources. */
  private void drawQueues() {
    int listed = 1 + random.nextInt(3);
    for (String name : List.of("p", "p.a", "p.b", "q")) {
      boolean guaranteed = random.nextInt(4) < (name.equals("p") ? 1 : 3);
      int cards = guaranteed && (listed & 1) != 0 ? random.nextInt(6) : -1;
      int cpus = guaranteed && (listed & 2) != 0 ? random.nextInt(12) : -1;
      int max = random.nextInt(4) == 0 ? Math.max(2, cards) + random.nextInt(3) : -1;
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

  /** Starts what fits of some gangs, and drops the rest. */
  private List<Resident> fill() {
    List<Resident> residents = new ArrayList<>();
    int possibleVictims = 0;
    for (int i = 0; i < 12 && possibleVictims + 3 <= EXACT_UP_TO; i++) {
      Job job = job("job" + i, random.nextBoolean());
      HostedGang gang = host.hosted(host.submit(gangOf(job).preempts(false).build()));
      List<Placement> placed = host.dispatch().trace.heldAfter(gang.current());
      placed.forEach(
          p -> residents.add(new Resident(p.pod().name(), job, Integer.parseInt(p.node()))));
      List.copyOf(gang.pods()).stream()
          .filter(pod -> !pod.isLive())
          .forEach(pod -> host.end(pod, false));
      possibleVictims +=
          placed.size() > job.minimum() ? 1 + placed.size() : Math.min(1, placed.size());
    }
    return residents;
  }

  private Job job(String name, boolean elastic) {
    int members = 1 + random.nextInt(2);
    String tenant =
        quotas.isEmpty() ? "" : SoakEvents.pick(List.of("red", "red", "blue", ""), random);
    int cards =
        SoakEvents.pick(quotas.isEmpty() ? List.of(0, 1, 1, 1, 2, 2) : List.of(1, 1, 2), random);
    return new Job(
        name,
        members,
        elastic ? 1 : members,
        List.of(cards, 1 + random.nextInt(4)),
        random.nextInt(3) == 0 ? LEAVES.get(0) : SoakEvents.pick(LEAVES, random),
        tenant,
        random.nextInt(4) - 1,
        random.nextInt(6) > 0);
  }

  static Gang.Builder gangOf(Job job) {
    Pod pod = Pod.builder("pod").gpus(job.each().get(0)).cpu(job.each().get(1).toString()).build();
    Gang.Builder gang =
        Gang.builder(job.name())
            .members(job.members(), Member.of(pod).withEvictable(job.evictable()))
            .minMember(job.minimum())
            .queue(job.queue())
            .priority(job.priority())
            .anyChain(true);
    return job.tenant().isEmpty() ? gang : gang.tenant(job.tenant());
  }
}
