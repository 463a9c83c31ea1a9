package dev.berth.testkit;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/**
 * Tries every set of victims under the documented rules of queues and tenants. It shares no logic
 * with the dispatcher or the invariants. Amounts are lists of cards and cpus, with -1 for a
 * resource that is not listed. A tenant's quota is so many whole nodes.
 */
record SharingBruteForce(
    List<Machine> machines,
    Map<String, Limits> queues,
    Map<String, Integer> quotas,
    List<Resident> residents,
    Job asker) {
  record Machine(List<Integer> size, boolean inCells) {}

  record Limits(List<Integer> guaranteed, List<Integer> max) {}

  record Job(
      String name,
      int members,
      int minimum,
      List<Integer> each,
      String queue,
      String tenant,
      int priority,
      boolean evictable) {
    boolean guaranteed() {
      return !tenant.isEmpty() && priority >= 0;
    }
  }

  record Resident(String pod, Job job, int machine) {}

  /** Returns each set of running pods that may be evicted for the asker and makes its room. */
  List<List<Resident>> plans() {
    return IntStream.range(0, 1 << residents.size())
        .mapToObj(
            bits ->
                residents.stream().filter(r -> (bits >> residents.indexOf(r) & 1) == 1).toList())
        .filter(victims -> victims.stream().allMatch(victim -> mayGo(victim, victims)))
        .filter(victims -> fits(without(victims)) && keepsMaximums(without(victims)))
        .toList();
  }

  boolean breaksItsGang(Resident victim, List<Resident> victims) {
    return podsOf(victim.job(), without(victims)).isEmpty();
  }

  private List<Resident> without(List<Resident> victims) {
    return residents.stream().filter(resident -> !victims.contains(resident)).toList();
  }

  private static List<Resident> podsOf(Job job, List<Resident> pods) {
    return pods.stream().filter(resident -> resident.job().equals(job)).toList();
  }

  private boolean mayGo(Resident victim, List<Resident> victims) {
    Job job = victim.job();
    List<Resident> staying = without(victims);
    boolean whole = breaksItsGang(victim, victims);
    if ((!whole && podsOf(job, staying).size() < job.minimum())
        || (!asker.tenant().isEmpty() && !asker.guaranteed())) {
      return false;
    }
    List<Resident> together = whole ? podsOf(job, victims) : List.of(victim);
    Predicate<Resident> inCells = resident -> machines.get(resident.machine()).inCells();
    boolean outranked = job.queue().equals(asker.queue()) && job.priority() < asker.priority();
    if (job.guaranteed()) {
      return job.evictable() && job.tenant().equals(asker.tenant()) && outranked;
    }
    if (asker.guaranteed() && together.stream().anyMatch(inCells)) {
      return true;
    }
    return job.evictable()
        && (job.queue().equals(asker.queue())
            ? outranked && !together.stream().allMatch(inCells)
            : mayReclaim(job, staying));
  }

  private boolean mayReclaim(Job victim, List<Resident> staying) {
    List<String> takers = new ArrayList<>(pathOf(asker));
    List<String> givers = new ArrayList<>(pathOf(victim));
    takers.removeAll(pathOf(victim));
    givers.removeAll(pathOf(asker));
    String taker = takers.get(0);
    List<Integer> used =
        resources()
            .filter(r -> guarantee(taker, r) >= 0 && asker.each().get(r) > 0)
            .boxed()
            .toList();
    return !used.isEmpty()
        && used.stream().allMatch(r -> usage(taker, r, staying) + asked(r) <= guarantee(taker, r))
        && givers.stream().allMatch(giver -> keepsGuarantee(giver, victim, staying));
  }

  private boolean keepsGuarantee(String queue, Job victim, List<Resident> staying) {
    List<Integer> held =
        resources()
            .filter(r -> guarantee(queue, r) >= 0 && victim.each().get(r) > 0)
            .boxed()
            .toList();
    for (int r : held) {
      boolean dominant =
          held.stream()
              .allMatch(
                  s ->
                      victim.each().get(r) * guarantee(queue, s)
                          >= victim.each().get(s) * guarantee(queue, r));
      if (dominant && usage(queue, r, staying) < guarantee(queue, r)) {
        return false;
      }
    }
    return true;
  }

  private int guarantee(String queue, int resource) {
    int stated = queues.get(queue).guaranteed().get(resource);
    return stated >= 0
        ? stated
        : queues.keySet().stream()
            .filter(child -> child.startsWith(queue + "."))
            .mapToInt(child -> guarantee(child, resource))
            .filter(amount -> amount >= 0)
            .reduce(Integer::sum)
            .orElse(-1);
  }

  private boolean keepsMaximums(List<Resident> staying) {
    for (String queue : pathOf(asker)) {
      List<Integer> max = queues.get(queue).max();
      if (resources()
          .anyMatch(
              r ->
                  max.get(r) >= 0
                      && asked(r) > 0
                      && usage(queue, r, staying) + asked(r) > max.get(r))) {
        return false;
      }
    }
    return true;
  }

  private boolean fits(List<Resident> staying) {
    int room = 0;
    int unboundQuota = quotas.getOrDefault(asker.tenant(), 0);
    List<Integer> unbound = new ArrayList<>();
    for (int i = 0; i < machines.size(); i++) {
      int machine = i;
      List<Job> here =
          staying.stream().filter(r -> r.machine() == machine).map(Resident::job).toList();
      List<String> owners = here.stream().filter(Job::guaranteed).map(Job::tenant).toList();
      int members = membersThatFit(machines.get(i), here);
      if (!asker.guaranteed() || owners.contains(asker.tenant())) {
        room += members;
        unboundQuota--;
      } else if (owners.isEmpty() && machines.get(i).inCells()) {
        unbound.add(members);
      }
    }
    unbound.sort(Comparator.reverseOrder());
    return unbound.stream().limit(Math.max(0, unboundQuota)).reduce(room, Integer::sum)
        >= asker.minimum();
  }

  private int membersThatFit(Machine machine, List<Job> here) {
    return resources()
        .filter(r -> asker.each().get(r) > 0)
        .map(
            r ->
                (machine.size().get(r) - here.stream().mapToInt(job -> job.each().get(r)).sum())
                    / asker.each().get(r))
        .min()
        .orElseThrow();
  }

  private int asked(int resource) {
    return asker.minimum() * asker.each().get(resource);
  }

  private int usage(String queue, int resource, List<Resident> pods) {
    return pods.stream()
        .map(Resident::job)
        .filter(job -> pathOf(job).contains(queue))
        .mapToInt(job -> job.each().get(resource))
        .sum();
  }

  private List<String> pathOf(Job job) {
    return queues.keySet().stream()
        .filter(queue -> (job.queue() + ".").startsWith(queue + "."))
        .sorted()
        .toList();
  }

  private static IntStream resources() {
    return IntStream.range(0, 2);
  }
}
