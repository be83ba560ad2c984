// The page for trying the API.
const endpoints = document.getElementById("endpoints");

const dark = matchMedia("(prefers-color-scheme: dark)");
const followTheme = () => document.documentElement.classList.toggle("dark-mode", dark.matches);
dark.addEventListener("change", followTheme);
followTheme();

SwaggerUIBundle({
  domNode: endpoints,
  url: endpoints.dataset.schema,
  deepLinking: true,
  defaultModelsExpandDepth: -1,
  validatorUrl: null,
  requestInterceptor(request) {
    // Without a token the browser's session signs the request, and a change then needs this.
    const reads = (request.method ?? "GET") === "GET";
    if (!reads && !request.headers.Authorization) request.headers["X-CSRFToken"] = endpoints.dataset.csrf;
    return request;
  },
});
