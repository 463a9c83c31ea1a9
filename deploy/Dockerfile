# From the project's root: docker build -f deploy/Dockerfile -t berth .
FROM maven:3.9-eclipse-temurin-17 AS build
WORKDIR /src
COPY . .
RUN mvn -B -q -Dquick -Dmaven.test.skip -pl cli -am package

FROM eclipse-temurin:17-jre
COPY --from=build /src/cli/target/berth.jar /opt/berth/berth.jar
USER 65532:65532
ENTRYPOINT ["java", "-XX:MaxRAMPercentage=70", "-XX:+ExitOnOutOfMemoryError", "-jar", "/opt/berth/berth.jar"]
